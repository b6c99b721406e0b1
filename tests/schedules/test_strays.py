"""A file costs what its cells cost, however far apart they lie, and every address stays true."""

import json
from pathlib import Path

import pytest

from costscout.agents.layout_trials import LayoutTrials
from costscout.base.errors import UserError
from costscout.bundles.bundle import open_bundle
from costscout.ingest.schedules.grids import sparse
from costscout.ingest.schedules.grids.workbooks import read_sheets
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.reader import ReadOptions, open_book
from costscout.ingest.schedules.source import Source
from schedules.strays import BILL, LAST_COLUMN, LAST_ROW, STRAY, ods, specimens, xlsx

SPECIMENS = specimens()
each_specimen = pytest.mark.parametrize("specimen", SPECIMENS.values(), ids=SPECIMENS)
FAR_APART = dict(zip((70, 71, 500_000, 700_000, 900_000), BILL, strict=True))


def book_of(folder, content, name="bill.xlsx"):
    (folder / name).write_bytes(content)
    return open_book(Source(folder / name, name, ReadOptions()))


@each_specimen
def test_the_bill_is_read_from_a_small_grid(read_one, specimen):
    prices = read_one(specimen.content, specimen.name)
    assert (prices.total, prices.stated_total, prices.doubts) == (5330, 5330, [])
    assert [(line.id, line.source[-5:]) for line in prices.baseline().lines] == [
        (f"L{n}", f"row {n + 1}") for n in (1, 2, 3)
    ]
    [grid] = prices.evidence.book.grids
    assert len(grid.rows) < 300


@each_specimen
def test_the_library_is_never_given_a_large_empty_rectangle(tmp_path, specimen):
    from python_calamine import CalamineWorkbook

    if not specimen.name.endswith(".csv"):
        (path := tmp_path / specimen.name).write_bytes(specimen.content)
        if packed := sparse.pack_if_sparse(path):
            path.write_bytes(packed.content)
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        assert sheet.height * sheet.width < 100_000


@pytest.mark.parametrize(
    "label", ["N1048576", "XFD1", "50 stray cells", "ODS, XFD1048576", "CSV, a million blank lines"]
)
def test_the_stray_text_is_kept_with_its_row(costscout, tmp_path, label):
    specimen = SPECIMENS[label]
    (tmp_path / specimen.name).write_bytes(specimen.content)
    costscout("ingest", specimen.name, "--out", "bundle").ok()
    bundle = open_bundle(tmp_path / "bundle")
    [document] = [each for each in map(bundle.document, bundle.paths()) if each.path.startswith("bill")]
    assert document.marker_at(document.text.rindex(STRAY)).endswith(f"row {specimen.stray_row}")
    assert len(document.text) < 3_000
    assert ("XFD" in label) == (f"XFD{specimen.stray_row}: {STRAY}" in document.text)


@pytest.mark.parametrize("specimen", [each for each in SPECIMENS.values() if each.stray_row])
def test_the_stray_cell_is_in_its_own_row(tmp_path, specimen):
    [grid] = book_of(tmp_path, specimen.content, specimen.name).grids
    [index] = grid.indices(specimen.stray_row, specimen.stray_row)
    assert grid.rows[index][-1] == STRAY


def test_lines_messages_and_layouts_use_the_files_row_numbers(read, read_one):
    prices = read_one(xlsx(rows=FAR_APART))
    assert [line.source.split()[-1] for line in prices.baseline().lines] == ["72", "500001", "700001"]
    [table] = prices.evidence.layout.tables
    assert (table.header, table.rows) == ("71", "72-")
    assert read_one(xlsx(rows=FAR_APART), layout=prices.evidence.layout).total == 5330

    part = Layout(tables=[table.model_copy(update={"rows": "400000-600000,700001,900001", "total": "F900001"})])
    [prices] = read(xlsx(rows=FAR_APART), layout=part)
    assert (prices.total, prices.stated_total) == (1480, 5330)
    with pytest.raises(UserError, match="no figure at F800000"):
        read(xlsx(rows=FAR_APART), layout=Layout(tables=[table.model_copy(update={"total": "F800000"})]))
    with pytest.raises(UserError, match="row 700001, column E: '#REF!'"):
        read(xlsx(rows=FAR_APART | {700_000: ["1.3", "Granite kerb", "m", 12, "#REF!"]}))


def test_a_layout_can_name_a_column_at_the_far_right(read_one):
    rows = [[*row[:5], *[None] * (LAST_COLUMN - 5), row[5]] for row in BILL]
    table = {"rows": "2-4", "description": "A+B", "quantity": "D", "amount": "XFD", "total": "XFD5"}
    assert read_one(xlsx(rows=rows), layout=Layout(tables=[table])).total == 5330


def test_a_stray_cell_does_not_widen_the_rows_of_a_computed_column(read_one):
    table = {"rows": "2-5", "description": "A+B", "quantity": "D", "amount": "F"}
    prices = read_one(xlsx((0, LAST_COLUMN)), layout=Layout(tables=[table]))
    assert max(map(len, prices.evidence.main.table.grid.rows)) < 300


def test_struck_and_hidden_rows_are_found_beyond_a_gap(read):
    def dress(book, sheet):
        sheet.write_row(500_000, 0, BILL[2], book.add_format({"font_strikeout": True}))
        sheet.set_row(700_000, options={"hidden": True})

    [prices] = read(xlsx(rows=FAR_APART, dress=dress))
    [grid] = prices.evidence.book.grids
    assert [grid.row_number(index) for index in (*grid.struck_rows, *grid.hidden_rows)] == [500_001, 700_001]


def test_the_reader_sees_and_asks_for_the_files_row_numbers(tmp_path):
    trials = LayoutTrials(book_of(tmp_path, xlsx((LAST_ROW, 13), rows=FAR_APART)))
    assert trials.rows(0, "800000-", "", None, 1_000) == f"900001: B=Total | F=5330\n1048576: N={STRAY}"
    task = trials.task(10_000)
    assert "1,048,576 rows" in task
    assert "1!500001: 1.2 | Drain pipe" in task


def test_a_price_history_names_the_files_row_of_a_fault(costscout, tmp_path):
    header = ["contract", "date", "place", "rank", "bidder", "code", "description", "unit", "quantity", "price"]
    row = ["C-1", "2025-08-06", "North", 1, "Lund", "1.1", "Concrete deck", "m2", 110]
    (tmp_path / "history.xlsx").write_bytes(xlsx(rows={0: header, 1: [*row, 35], LAST_ROW: [*row, "ask"]}))
    ended = costscout("rates", "add", "history.xlsx", "--rates", "bids.db", "--currency", "EUR", "--json")
    assert "row 1048576" in json.dumps([ended.stdout, ended.stderr])


def test_a_repeated_open_document_cell_fills_all_its_places(tmp_path):
    [grid] = book_of(tmp_path, ods([(500_000, [range(9)]), (2, [range(2), "x"])]), "bill.ods").grids
    assert (grid.rows[-2:], grid.height) == ([["", "", "x"]] * 2, 500_007)


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*/*.[xo][ld]s*")), ids=lambda path: path.name)
def test_packing_changes_no_cell(monkeypatch, path):
    def cells():
        return [vars(grid) for grid in read_sheets(path, path.name)]

    as_it_is = cells()
    monkeypatch.setattr(sparse, "_is_sparse", lambda *_: True)
    assert sparse.pack_if_sparse(path)
    assert cells() == as_it_is
