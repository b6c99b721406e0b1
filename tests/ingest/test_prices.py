import json
from pathlib import Path

import pytest

from costscout.base.errors import UserError
from costscout.bundles.bundle import open_bundle
from costscout.ingest.options import IngestOptions
from costscout.ingest.pipeline import ingest
from ingest.specimens import schedule
from support.cli import Cli

ROWS = [("Setts", 10, 80), ("Asphalt", 200, 25), ("Turf", 30, 4)]
LOW, HIGH = schedule(*ROWS), schedule(*ROWS, ("Gravel", 5, 16))
FORM = "Description,Unit,Quantity,Rate,Amount\nSetts,m2,10,,\nAsphalt,m2,200,,\nTurf,m2,30,,\n"


def baseline(tender):
    return json.loads((tender.out / "cost-baseline.json").read_text())


def test_one_priced_set_among_forms_needs_no_choice(tender):
    assert tender.put({"a-form.csv": FORM, "bid.csv": LOW}).ingest().baseline.total == 5920
    assert "Setts" in (tender.out / baseline(tender)["lines"][0]["document"]).read_text()


def test_a_form_alone_gives_no_baseline_and_says_so(tender):
    result = tender.put({"form.csv": FORM}).ingest()
    assert "unpriced" in result.notices[0]
    assert not (tender.out / "cost-baseline.json").exists()
    assert tender.place("Asphalt") == "form.csv, row 3"


def test_a_second_priced_set_forces_a_choice_that_outlasts_renumbering(tender):
    tender.put({"b.csv": LOW}).ingest()
    with pytest.raises(UserError, match=r"(?s)1  b\.csv.*5,920.*2  c\.csv.*Pick one") as refusal:
        tender.put({"c.csv": HIGH}).ingest()
    assert refusal.value.options == ("pick", "schedule")
    with pytest.raises(UserError, match="no price set 0"):
        tender.ingest(pick=0)
    assert tender.ingest(choose=lambda offers: 2, currency="NOK").baseline.total == 6000
    chosen = tender.put({"a.csv": LOW}).ingest().baseline
    assert (chosen.file, chosen.currency) == ("c.csv", "NOK")


def test_a_schedule_from_elsewhere_is_remembered_until_none_is_asked_for(tender, tmp_path):
    (tmp_path / "estimate.csv").write_text(HIGH)
    tender.put({"bid.csv": LOW}).ingest(schedule=tmp_path / "estimate.csv")
    assert tender.ingest().baseline.file == "estimate.csv"
    assert tender.ingest(schedule=Path("none")).baseline is None
    assert not (tender.out / "schedule").exists()


def test_a_difference_is_accepted_only_for_the_figures_that_were_shown(tender):
    with pytest.raises(UserError, match=r"(?s)5,920.*7,000.*accept the difference"):
        tender.put({"bid.csv": schedule(*ROWS, total="7000.00")}).ingest()
    tender.ingest(accept_difference=True)
    tender.put({"note.txt": "New."}).ingest()
    assert baseline(tender)["difference_accepted"]
    with pytest.raises(UserError, match="9,000"):
        tender.put({"bid.csv": schedule(*ROWS, total="9000.00")}).ingest()


def test_line_ids_stay_and_are_never_given_out_twice(tender):
    for rows in (ROWS, ROWS[:2], [("Kerb", 7, 30), *ROWS[:2]]):
        tender.put({"bid.csv": schedule(*rows)}).ingest()
    assert [line["id"] for line in baseline(tender)["lines"]] == ["L4", "L1", "L2"]


def test_a_schedule_that_has_become_unreadable_does_not_cost_the_baseline(tender):
    tender.put({"bid.csv": LOW, "note.txt": "Text."}).ingest()
    with pytest.raises(UserError, match=r"bid\.csv"):
        tender.put({"bid.csv": b"\0\1\0\0"}).ingest()
    assert len(baseline(tender)["lines"]) == 3


def test_an_exchange_file_has_its_items_once_with_or_without_a_baseline(corpus, tmp_path):
    source, out = corpus / "schedules" / "es-plaza.bc3", tmp_path / "plaza"
    ingest([source], out)
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["schedule"]
    ingest([source], out, IngestOptions(schedule=Path("none")))
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["es-plaza-bc3"]


def test_delimited_text_under_a_workbooks_name_is_imported(tender):
    result = tender.put({"export.xls": LOW.replace(",", "\t")}).ingest()
    assert (result.baseline.total, result.unread) == (5920, ())


def test_ingest_names_the_rows_without_a_price_each_time(tender, tmp_path):
    tender.put({"bid.csv": f"{LOW}\nRoof,m2,50,TBC,"})
    costscout = Cli(tmp_path, "http://127.0.0.1:9")
    for _ in range(2):
        assert "lack of a price or a quantity: row 5" in costscout("ingest", "tender", "--out", "bundle").ok().stdout


def test_import_options_are_refused_for_what_is_a_bundle_already(tender, tmp_path):
    tender.put({"bid.csv": LOW}).ingest()
    refusal = Cli(tmp_path, "http://127.0.0.1:9")("run", "bundle", "--offline", "--pick", "2").refused
    assert "would do nothing" in refusal and "--pick" in refusal


@pytest.mark.parametrize("name", ["terms.toml.txt", "Notes/Terms.toml (1).TXT"])
def test_terms_that_notepad_saved_as_text_apply(tender, name):
    tender.put({"spec.txt": "Kerbs are granite.", name: "\ufeffbudget = 5000\r\n"}).ingest()
    bundle = open_bundle(tender.out)
    assert (bundle.terms.budget, bundle.paths()) == (5000, ("spec-txt.md",))
