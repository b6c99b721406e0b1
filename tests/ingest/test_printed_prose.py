"""Clauses whose numbers hang in the margin, and prose that is justified."""

from types import SimpleNamespace

import pytest

from costscout.ingest.converters.pdf_page import page_passages
from costscout.ingest.converters.text import laid_out


def _page(layout, *paragraphs):
    blocks = [SimpleNamespace(kind="paragraph", text=each, rows=None, lines=None) for each in paragraphs]
    return SimpleNamespace(page_num=1, text=layout, blocks=blocks, annotations=None, form_fields=None)


def test_numbers_that_were_taken_for_a_column_go_back_to_their_clauses():
    layout = "2.13   Ramps are paid for.\n       A.   Each is counted.\n       B.   Cutting is incidental."
    torn = _page(layout, "2.13", "A.", "B.", "Ramps are paid for.", "Each is counted. Cutting is incidental.")
    assert [each.text for each in page_passages(torn)] == [
        "2.13 Ramps are paid for.\nA. Each is counted.\nB. Cutting is incidental."
    ]
    whole = "2.13", "<u>Ramps</u> are paid for.", "A. Each is counted.", "B. Cutting is incidental."
    assert tuple(each.text for each in page_passages(_page(layout, *whole))) == whole


@pytest.mark.parametrize(
    ("layout", "rows"),
    [
        (
            "5.     City forces will   perform the    rolling operation     at  no cost to   the\n"
            "       Contractor, who will observe it.",
            0,
        ),
        ("5.     Supply and lay the pipe in a trench    m    120    on a bed of sand", 1),
        (
            "Concrete cover     as shown on the drawings    to be checked by the engineer\n"
            "Curing             for a week at the least     under wet sacks or a membrane",
            2,
        ),
    ],
)
def test_wide_spaces_in_a_sentence_make_no_table(layout, rows):
    assert sum(line.startswith("|") for each in laid_out(layout) for line in each.text.splitlines()) == rows
