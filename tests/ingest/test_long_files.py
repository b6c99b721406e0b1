"""A long PDF is parsed once and in batches, and reads the same however the batches are shared out."""

import pytest

from costscout.ingest import pdf_batches
from costscout.ingest.converters import pdf as converter
from costscout.ingest.options import IngestOptions
from costscout.ingest.pipeline import ingest
from costscout.ingest.schedules.grids.printed import pdf as printed
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from costscout.ingest.schedules.source import Source
from ingest.specimens import pdf

HEADER = "Description\tQuantity\tRate\tAmount"
PROSE = ["The contractor shall keep the site tidy."]


def bill_page(page):
    return [HEADER, *(f"Wall {page} part {n}\t{n + 1}\t{page}.50\t{(n + 1) * (page + 0.5):.2f}" for n in (1, 2, 3))]


def bill(pages):
    total = sum(9 * (page + 0.5) for page in range(1, pages + 1))
    return pdf(*map(bill_page, range(1, pages)), [*bill_page(pages), f"Total\t\t\t{total:.2f}"])


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)


def test_a_long_bill_reads_the_same_on_one_core_on_two_and_in_an_ingest(tender, two_cores, monkeypatch):
    file = tender.put({"bill.pdf": bill(160)}).source / "bill.pdf"
    with monkeypatch.context() as patch:
        patch.setattr(printed, "parse_pages", None)  # Workers have their own.
        [shared_out] = read_price_sets(file, ReadOptions())
    assert (shared_out.line_count, shared_out.proof) == (480, "total")
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert read_price_sets(file, ReadOptions())[0].baseline() == shared_out.baseline()
    assert tender.ingest().baseline == shared_out.summary(1)
    assert tender.place("Wall 160 part 3 | 4") == "bill.pdf, page 160"


def test_only_a_schedule_is_parsed_with_the_places_of_its_words_and_then_only_once(tmp_path, monkeypatch):
    (prose := tmp_path / "spec.pdf").write_bytes(pdf(*[PROSE] * 30))
    assert converter.extract(prose, None).printed == []
    (file := tmp_path / "bill.pdf").write_bytes(bill(30))
    extraction = converter.extract(file, None)
    monkeypatch.setattr(printed, "parse_pages", None)
    [prices] = read_price_sets(file, ReadOptions(), pages=extraction.pages, printed=extraction.printed)
    assert (prices.line_count, prices.proof) == (90, "total")


def test_the_pages_beside_a_table_are_kept_across_batches(tmp_path):
    (file := tmp_path / "mixed.pdf").write_bytes(
        pdf(*(bill_page(n) if n in (50, 101) else PROSE for n in range(1, 111)))
    )
    pages = printed.pdf_pages(Source(file, file.name, ReadOptions()))
    assert [page.number for page in pages] == [49, 50, 51, 100, 101, 102]


def fail_on_page_120(numbers):
    if 120 in numbers:
        raise ValueError("page 120")
    return list(numbers)


def test_a_fault_in_a_worker_is_raised_and_loses_no_pages_silently(two_cores):
    with pytest.raises(ValueError, match="page 120"):
        pdf_batches.read_in_batches(fail_on_page_120, range(1, 201), on_every_core=True)


@pytest.mark.parametrize("pick", [2, "lowest", "bolt"])
def test_a_tabulation_is_converted_once_however_its_bid_is_picked(tender, pick):
    rows = [",,,Acme Paving,,Bolt & Sons,", "Description,Unit,Quantity,Rate,Amount,Rate,Amount"]
    tender.put({"tab.csv": "\n".join([*rows, "Kerb,m,40,30,1200,20,800", "Sign,nr,3,90,270,80,240"])})
    steps = []
    result = ingest([tender.source], tender.out, IngestOptions(pick=pick), on_progress=steps.append)
    assert (result.baseline.total, [step.file for step in steps if step.file]) == (1040, ["tab.csv"])
