"""Search as a model or a person meets it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costscout.bundles.bundle import open_bundle
from costscout.bundles.lookup import look_up
from costscout.bundles.query import quoted_phrases

NOTE = "All kerbs are of granite, set on a bed of {} mm of mortar and backed with concrete up to the level of the road."


def paths(found):
    return [hit.path for hit in found.hits]


def test_a_word_that_matched_nothing_is_named(make):
    bundle = make(
        {"a.md": "Temporary markers.", "b.md": "A stone bridge.", "schedule/1.md": "## 7 Cofferdam\n\nQuantity: 1"}
    )
    found = look_up(bundle, "temporary causeway", 8)
    assert found.notes == ['No document has "causeway". These passages match only the other words.']
    assert look_up(bundle, "temporary cofferdam", 8).notes == ['Only the price schedule has "cofferdam".']
    assert look_up(bundle, "bridges", 8, without=["b.md"]).notes == ['No document has "bridges".']
    (note,) = look_up(bundle, "stonebridge", 8).notes
    assert note == 'No document has "stonebridge", so it was looked for as "stone" and "bridge".'
    found = look_up(bundle, "temporary bridges", 8)
    assert (found.notes, {hit.lacks for hit in found.hits}) == ([], {("temporary",), ("bridges",)})


def test_a_rare_word_outweighs_a_common_one_in_many_titles(make):
    files = {f"{n}.md": f"# Temporary markers {n}\nTemporary marker {n} is temporary." for n in range(12)}
    files |= {f"other-{n}.md": f"Kerb {n}." for n in range(200)}
    found = look_up(
        make(files | {"permits.md": f"{'Fees are paid. ' * 70}Causeways need a permit."}), "temporary causeway", 3
    )
    assert (paths(found)[0], found.notes) == ("permits.md", ['Only 1 passage has "causeway".'])


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("It is paid by the Square Foot.", True),
        ("It is paid by the <u>square\n\nfoot</u>.", True),
        ("It is paid by the 125\nsquare foot.", True),
        ("It is paid by the 125 square foot.", False),
        ("It is paid by the square, per foot.", False),
        ("It is paid by the foot square.", False),
    ],
)
def test_a_quoted_phrase_must_stand_in_the_passage(make, text, matches):
    found = look_up(make({"a.md": text}), 'paid "by the square foot"', 8)
    assert paths(found) == ["a.md"] * matches
    assert matches or 'No passage has the exact words "by the square foot"' in found.notes[0]


@pytest.mark.parametrize(
    ("query", "phrases"),
    [
        ('24" VCP or 18" VCP', []),
        ('"24" VCP sewer" bedding', ["24 vcp sewer"]),
        ('"type 1" and "class 2"', ["type 1", "class 2"]),
        ("„Größe 3“", ["grosse 3"]),
        ('an "open quote', []),
    ],
)
def test_inch_marks_are_no_quotation_marks(query, phrases):
    assert list(map(str, quoted_phrases(query))) == phrases


def test_any_query_is_safe(make):
    bundle = make({"a.md": "Granite 7.3 kerbs."})

    @given(st.lists(st.sampled_from(['"', " ", "granite", "7", "„", "\ud800", "_", "ß", "("]), max_size=9).map("".join))
    def check(query):
        assert paths(look_up(bundle, query, 3)) in ([], ["a.md"])

    check()


def test_near_copies_are_shown_once_with_what_differs(make):
    files = {f"{n:03}.md": NOTE.format(25) for n in range(150)}
    files |= {"000b.md": NOTE.format(40), "z.md": f"{'Steps are of stone. ' * 30}Granite will do."}
    first, second = look_up(make(files), "granite", 8).hits
    assert (first.path, len(first.copies), second.path) == ("000.md", 150, "z.md")
    assert [(copy.path, copy.remark) for copy in first.copies if copy.changes] == [("000b.md", ' ("40" for "25")')]


def test_a_superseded_copy_stands_under_the_current_one(make):
    bundle = make({"a.md": f"---\nsuperseded_by: b.md\n---\n{NOTE.format(25)}", "b.md": NOTE.format(40)})
    (hit,) = look_up(bundle, "granite mortar", 8).hits
    assert (hit.path, hit.copies[0].remark) == ("b.md", ' (SUPERSEDED, "25" for "40")')


def test_the_schedule_and_contract_forms_do_not_crowd_out_the_specification(make):
    items = "".join(f"## K{n} Granite kerb {n}\n\nQuantity: {n} m\n\n" for n in range(300))
    files = {f"general-conditions/{n}.md": f"Form {n} of {n * 7} lists granite kerb {n * 3}." for n in range(9)}
    files |= {f"specs/{n}.md": f"Type {n} is a granite kerb, {n * 9} high and laid on bed {n * 5}." for n in range(4)}
    files |= {"schedule/01.md": items, "general-conditions/delay.md": "Liquidated damages are due daily."}
    bundle = make(files | {f"z{n}.md": "Trees are staked. " * 3 for n in range(400)})
    assert sum(path.startswith("specs/") for path in paths(look_up(bundle, "granite kerb", 5))) == 4
    assert paths(look_up(bundle, "liquidated damages", 5)) == ["general-conditions/delay.md"]


def test_a_heading_that_runs_on_from_the_paragraph_before_is_the_hits_heading(make):
    text = (
        "6.1 Posts\nDig as in 6.9. Gates are hung. 6.2 <u>Rails</u> A. They are of larch.   6.3 Wire Mesh  It is zinc."
    )
    bundle = make({"a.md": text})
    assert [look_up(bundle, word, 1).hits[0].heading for word in ("gates", "larch", "zinc")] == [
        "6.1 Posts",
        "6.2 Rails",
        "6.3 Wire Mesh",
    ]


def test_a_hit_on_a_drawing_gives_its_place(write, cli):
    sheet = (
        "---\ntype: Drawing Sheet\n---\n<!-- at: page 7 -->\n<!-- lines: 0.1 0.2 0.3 0.22 -->\nREPLACE 341 LF\n\n"
        "<!-- lines: 0.6 0.7 0.8 0.72 -->\nPLUG (E) CULVERT\n"
    )
    root = write({"sw-1.md": sheet})
    ended = cli("search", root, "culvert headwall", "--json").ok()
    (hit,) = json.loads(ended.stdout)
    assert (hit["page"], hit["region"]) == (7, [0.6, 0.7, 0.8, 0.72])
    assert 'No document has "headwall"' in ended.stderr


def test_on_real_specifications_the_key_word_leads(corpus):
    found = look_up(open_bundle(corpus / "indot-b42780"), "temporary causeway", 8)
    assert "causeways" in found.hits[0].snippet and found.notes == ['Only 1 passage has "causeway".']


def test_the_place_is_the_whole_note_or_a_table_s_matching_rows(make):
    def block(top, *lines):
        regions = "; ".join(f"0.1 {top + n / 100:.2f} 0.3 {top + (n + 1) / 100:.2f}" for n in range(len(lines)))
        return "\n".join([f"<!-- lines: {regions} -->", *lines, "\n"])

    rows = [f"| {name} | 1 |" for name in ("ITEM", "OAK", "ASH", "ELM", "YEW", "FIR", "BOX", "BAY")]
    notes = block(0.1, "SEWER PLAN") + block(0.2, "CONSTRUCT 28 LF", "OF VCP", "CULVERT") + block(0.5, *rows)
    bundle = make({"a.md": f"---\ntype: Drawing Sheet\n---\n{notes}"})
    assert look_up(bundle, "sewer vcp culvert", 1).hits[0].region == (0.1, 0.2, 0.3, 0.23)
    assert look_up(bundle, "elm yew", 1).hits[0].region == (0.1, 0.53, 0.3, 0.55)
