import pytest
from hypothesis import given
from hypothesis import strategies as st

from costscout.bundles.bundle import open_bundle
from costscout.bundles.passages import snippet_span
from costscout.costing.citation import Citation

DOCUMENTS = {
    "pris.md": "Leverandøren fyller ut prisskjemaet.",
    "renhold.md": "De renholdstekniske kravene gjelder.",
    "tak.md": "All taktekking utføres tørt.",
    "raum.md": "Jeder Raum wird gestrichen.",
    "stahl.md": "Die Wand ist aus Stahlbeton.",
    "pflaster.md": "Pflaster aus Naturstein.",
    "strasse.md": "Die Straße bleibt offen.",
    "piles.md": "Removal of the bearing assemblies is paid for.",
    "code.md": "Pay item 105-06845 covers surveying.",
    "decoy.md": "Items 06845 and 105 differ, as do 3 and 7, 7 or 3. See 7.3 too.",
    "clause.md": "## 7.3 Kerbs\n\nThey are set in mortar.",
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    root = tmp_path_factory.mktemp("languages")
    for path, text in DOCUMENTS.items():
        (root / path).write_text(f"---\ntitle: Part\n---\n{text}", encoding="utf-8")
    return open_bundle(root)


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("prisskjema", "pris.md"),
        ("prisskjemaene", "pris.md"),
        ("renhold", "renhold.md"),
        ("tak", "tak.md"),
        ("Räume", "raum.md"),
        ("Beton", "stahl.md"),
        ("Natursteinpflaster", "pflaster.md"),
        ("STRASSEN", "strasse.md"),
        ("remove", "piles.md"),
        ("assembly", "piles.md"),
        ("105-06845", "code.md"),
        ("7.3", "clause.md"),
        ('title:(mortar AND "', "clause.md"),
    ],
)
def test_a_query_finds_its_document_first(bundle, query, path):
    assert bundle.search(query)[0].path == path


@given(
    st.text(st.characters(), max_size=40) | st.text('7.3-–/ ²½ßİ_\u0301\ud800*"', max_size=12), st.integers(-1, 10**20)
)
def test_any_query_is_safe(bundle, query, limit):
    hits = bundle.search(f"{query} mortar", limit)
    assert len(hits) <= max(limit, 0)
    assert limit < len(DOCUMENTS) or "clause.md" in [hit.path for hit in hits]


@pytest.mark.parametrize("query", ["", "  ", "*", "zzzz", "x" * 100_000], ids=len)
def test_nothing_matches_nothing(bundle, query):
    assert bundle.search(query) == []


def test_a_hit_shows_where_the_match_stands(make):
    filler = "Nothing of note is said in this sentence. " * 12
    text = f"# Works\n## Paths\n<!-- at: page 1 -->\n{filler}\n<!-- at: page 2 -->\n{filler}Use granite setts. {filler}"
    bundle = make({"a.md": text})
    (hit,) = bundle.search("granite")
    assert (hit.title, hit.heading, hit.place) == ("Works", "Works > Paths", "page 2")
    assert "Use granite setts." in hit.snippet
    assert 300 <= len(hit.snippet) <= 400
    assert bundle.document("a.md").text.startswith(hit.snippet, hit.offset)


def test_ties_go_by_path_and_documents_can_be_left_out(make):
    bundle = make({f"{number:03}.md": "# Paths\nGranite setts." for number in range(150)})
    assert [hit.path for hit in bundle.search("granite", 3)] == ["000.md", "001.md", "002.md"]
    assert [hit.path for hit in bundle.search("granite", 2, without=["/000", "002.md", "x"])] == ["001.md", "003.md"]


def test_a_long_document_does_not_hide_the_others(make):
    bundle = make({"long.md": "## Part\nGranite setts.\n" * 300, "short.md": "## Part\nGranite setts for the yard.\n"})
    assert "short.md" in [hit.path for hit in bundle.search("granite setts")]


def test_a_superseded_document_ranks_after_its_successor(make):
    bundle = make({"a.md": "---\nstatus: deprecated\n---\nGranite setts.", "b.md": "Granite setts, or concrete."})
    assert [(hit.path, hit.superseded) for hit in bundle.search("granite")] == [("b.md", False), ("a.md", True)]


def test_a_clause_is_found_by_what_others_call_it(make):
    bundle = make({"a.md": "Bollards are set as in 12.4.", "b.md": "12.4 Posts\nDig deep.", "c.md": "12.5 Pits\nDig."})
    assert {hit.path for hit in bundle.search("bollard")} == {"a.md", "b.md"}


def test_real_snippets_can_be_quoted(corpus):
    bundle = open_bundle(corpus / "indot-b42780")
    hits = [hit for line in bundle.baseline.lines[::4] for hit in bundle.search(line.description, 3)]
    assert len(hits) > 60
    assert [hit for hit in hits if not isinstance(bundle.cite(hit.path, hit.snippet), Citation)] == []


def test_a_clause_ranks_above_the_index_that_points_to_it(tmp_path):
    index = "\n".join(f"Gabion wall, type {n} .................... 7.{n}" for n in range(1, 9))
    (tmp_path / "a-index.md").write_text(index)
    (tmp_path / "b-text.md").write_text(
        "Each gabion wall is filled by hand. The gabion wall leans back by six degrees."
    )
    assert [hit.path for hit in open_bundle(tmp_path).search("gabion wall")] == ["b-text.md", "a-index.md"]


def test_a_clause_number_alone_finds_what_names_it_before_what_has_its_figures(make):
    noise = {
        f"part-{n}.md": f"---\ntitle: 5 and 11 of 10\n---\nLay 10 of 11, or 5 of 10, in bay {n}." for n in range(20)
    }
    addendum = "Minutes. " + "The weather was fine. " * 30 + "Clause 5.11.10 is deleted."
    bundle = make(noise | {"addendum.md": addendum})
    assert [hit.path for hit in bundle.search("5.11.10")] == ["addendum.md"]
    assert bundle.search("5.11.99"), "a number that no document has still finds what is near it"


def test_a_snippet_does_not_end_before_the_match_that_it_was_chosen_for():
    for gap in range(400):
        text = "It stays. " * 20 + f"Item 17 is {'a' * gap}. Answer Q9.17 is no. " + "So it stays. " * 40
        start, end = snippet_span(text, {text.index("17"): ("17", 1.0), text.index("Q9"): ("phrase", 9.0)})
        assert "Q9.17" in text[start:end], gap
