"""Where a long document is cut, and what its parts are called."""

from costscout.agents.inputs import Sizes
from costscout.ingest import okf
from costscout.ingest.passages import Passage
from costscout.ingest.splitting import LARGEST_PART, SMALLEST_PART


def prose(characters):
    return "Words follow. " * (characters // 14)


def parts(*passages):
    return {
        card.path[5:-3]: (card.title, text.decode())
        for card, text in okf.document_concepts("s.pdf", "home", passages).items()
    }


def test_a_part_is_named_for_most_of_its_text_and_for_all_of_its_pages():
    found = parts(
        Passage("1.1 Audit", "page 1", 3),
        Passage(prose(300), "page 1"),
        Passage("1.2 Kerbs", "page 1", 3),
        Passage(prose(8000), "page 1"),
        Passage(prose(5000), "page 2"),
        Passage(prose(4000), "page 3"),
    )
    assert {path: title for path, (title, _) in found.items()} == {
        "1.2-kerbs": "1.2 Kerbs",
        "1.2-kerbs-pages-2-3": "1.2 Kerbs (pages 2-3)",
    }


def test_clauses_that_run_on_are_kept_whole_and_end_the_heading_before_them():
    pages = [
        Passage(f"{prose(1500)}2.{n} <u>Bid Item No. R-{n}: KERB</u> A. {prose(1500)}", f"page {n}")
        for n in range(1, 7)
    ]
    found = parts(Passage("PERIOD", "page 1", 1), *pages)
    assert [title for title, _ in found.values()] == [
        "s.pdf, 2.1 to 2.2 (pages 1-3)",
        "s.pdf, 2.3 to 2.5 (pages 3-6)",
        "2.6 Bid Item No. R-6: KERB",
    ]


def test_a_clause_in_the_middle_of_a_line_or_a_blank_page_names_nothing():
    found = parts(
        Passage("6.07 FORCE ACCOUNT", "page 1", 3),
        Passage(f"left column 7.01 PROGRESS more of the left {prose(8000)}", "page 1"),
        Passage("THIS PAGE WAS INTENTIONALLY LEFT BLANK", "page 2", 2),
        Passage(prose(8000), "page 3"),
    )
    assert [title for title, _ in found.values()] == ["s.pdf, 6.07 to 7.01 (page 1)", "s.pdf (pages 2-3)"]


def test_a_short_file_is_not_named_for_its_longest_clause():
    ((title, _),) = parts(
        Passage("1.1 SUMMARY", "page 1"), Passage("1.2 DAMAGES", "page 1"), Passage(prose(900), "page 1")
    ).values()
    assert title == "s.pdf"


def test_a_manual_is_cut_at_its_sections_and_not_at_their_running_heads():
    found = parts(
        Passage("SECTION 02 41 00 - DEMOLITION PART 1 GENERAL", "page 1"),
        Passage("1.01 DESCRIPTION", "page 1", 2),
        Passage(prose(6000), "page 1"),
        Passage(f"SECTION 02 41 00\n{prose(5000)}\nSECTION 06 10 00", "page 2"),
        Passage("LUMBER", "page 2"),
        Passage(prose(2000), "page 3"),
    )
    assert list(found) == [
        "section-02-41-00-demolition",
        "section-02-41-00-demolition-page-2",
        "section-06-10-00-lumber",
    ]


def test_a_part_is_one_read():
    assert Sizes.for_window(200_000).last_page > LARGEST_PART + SMALLEST_PART + 800
