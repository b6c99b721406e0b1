import pytest
from hypothesis import given
from hypothesis import strategies as st

from costscout.bundles.citing import cite
from costscout.bundles.document import Document
from costscout.costing.citation import Citation, Miss


def check(text, quote):
    return cite(Document("a.md", "A", text), quote, list)


def suggestion(miss):
    return miss.reason.partition(': "')[2].removesuffix('"')


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("Paths  may\nbe\u00a0paved", " paths may be PAVED\n"),
        ("the “owner’s” 3–5 days", 'the "owner\'s" 3-5 days'),
        ("a ﬁne ﬂoor ﬁnish", "a fine floor finish"),
        ("be\u00adtong og armer\u00ad\ning", "betong og armering"),
        ("pa\u030a ga\u030arden i Tromsø", "på gården i Tromsø"),
        ("die Straße bleibt", "DIE STRASSE BLEIBT"),
        ("it **shall** be _grey_ `paint", "it shall be grey paint"),
        ("it shall be grey", "it **shall** be grey"),
        (r"item 1\. costs \$5 \[net\] 2\*3", "item 1. costs $5 [net] 2*3"),
        ("sand &amp; gravel<br>mixed", "sand & gravel mixed"),
        ("an area of 12 m²", "an area of 12 m2"),
        ("deduct −1\u202f250 kroner", "deduct -1 250 kroner"),
    ],
)
def test_typography_is_evened_out_and_the_sources_wording_returned(source, quote):
    assert check(f"Before: {source} (after)", quote).quote == source


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("a load of 10² kN", "a load of 102 kN"),
        ("a pipe of 1½ inches", "a pipe of 11/2 inches"),
        ("boards of 2*3 metres", "boards of 23 metres"),
        ("boards of 2 * 3 metres", "boards of 2 3 metres"),
        ("a bar 5' in length", 'a bar 5" in length'),
        ("fugene skal ikke fylles", "fugene skal fylles"),
        ("the rate is 20.81 a metre", "the rate is 20.18 a metre"),
        ("far og mor går hjem", "far og mor gar hjem"),
    ],
)
def test_a_change_of_meaning_is_a_miss_with_the_real_text(source, quote):
    assert suggestion(check(source, quote)) == source


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("unsuitable for paths", "suitable for paths"),
        ("non-slip tiles here", "slip tiles here"),
        ("the builder can't", "the builder can"),
        ("en stor kafe\u0301", "en stor kafe"),
        ("-500 kroner a metre", "500 kroner a metre"),
        ("− 500 kroner a metre", "500 kroner a metre"),
        ("-$500 for a metre", "$500 for a metre"),
        ("1,250.50 for a metre", "250.50 for a metre"),
        ("the rate is 1,250.50", "the rate is 1,250"),
        ("the rate is 1,250.50", "the rate is 1,250."),
        ("1 250 kroner a metre", "250 kroner a metre"),
        ("1\n250 kroner a metre", "250 kroner a metre"),
        ("the rate is 1\u00a0250 000", "the rate is 1 250"),
        (".5 inches of cover", "5 inches of cover"),
        ("a load of up to 10²", "a load of up to 10"),
        ("a slope of up to 1:3", "a slope of up to 1"),
    ],
)
def test_a_quote_cannot_cut_a_word_or_number(source, quote):
    miss = check(source, quote)
    assert "inside a word or number" in miss.reason
    assert suggestion(miss) == source


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("The rate is 250. Next", "The rate is 250"),
        ("- 250 mm kerb stones", "250 mm kerb stones"),
        ("| 12 | 250 mm kerb stones |", "250 mm kerb stones"),
        ("In 2024 250 kerbs were laid", "250 kerbs were laid"),
        ("20\n603.03 General Requirements", "603.03 General Requirements"),
        ("Setts—granite or concrete—are laid", "granite or concrete"),
        ("unsuitable for paths, but suitable for paths", "suitable for paths"),
    ],
)
def test_whole_words_and_numbers_pass(source, quote):
    assert check(source, quote).quote == quote


@pytest.mark.parametrize("quote", ["", " \n", "**", "of", "concrete", "may be", "........... ..."])
def test_a_trivial_quote_is_refused(quote):
    assert "too short" in check("Paths may be of concrete ........... ...", quote).reason


def test_deleted_text_is_no_evidence():
    text = "Paths: ~~they may be concrete.~~ They shall be granite."
    assert "struck out" in check(text, "may be concrete").reason
    assert isinstance(check(text, "shall be granite"), Citation)


def test_a_margin_number_is_shown_so_that_it_can_be_copied():
    text = "Other words come first. Payment is reduced when strength falls below 135\n75% of the target. More follow."
    miss = check(text, "Payment is reduced when strength falls below 75% of the target.")
    assert suggestion(miss) == "Payment is reduced when strength falls below 135\n75% of the target."


def test_a_citation_has_its_surroundings_and_place(make):
    text = "One. Two. So paths may\n<!-- at: page 13 -->\nbe concrete, if grey. Three. Four.\n"
    bundle = make({"a.md": f"---\nsources: {{resource: spec.pdf}}\n---\n<!-- at: page 12 -->\n{text}"})
    assert bundle.cite("/a", "paths may be concrete") == Citation(
        path="a.md",
        quote="paths may\nbe concrete",
        before="Two. So ",
        after=", if grey. Three.",
        place="spec.pdf, page 12",
    )


def test_a_miss_names_the_right_document(make):
    bundle = make(
        {
            "specs/paths.md": "Paths shall be of granite.",
            "specs/old.md": "---\nstatus: deprecated\nsuperseded_by: paths\n---\nPaths may be of gravel.",
            "roofs.md": "Roofs are of slate.",
            "index.md": "* [Roofs](roofs.md) - All about the roofs",
        }
    )
    assert "stands in specs/paths.md" in bundle.cite("roofs.md", "shall be of granite").reason
    assert "superseded by specs/paths.md" in bundle.cite("specs/old.md", "may be of gravel").reason
    assert "specs/old.md, which is superseded" in bundle.cite("specs/paths.md", "may be of gravel").reason
    assert "Nearest paths: specs/paths.md" in bundle.cite("paths.md", "shall be of granite").reason
    assert "only describes the bundle" in bundle.cite("index.md", "All about the roofs").reason


WORDS = st.lists(
    st.sampled_from(
        ["kerb", "Straße", "på", "ﬁne", "owner’s", "non-slip", "1,250.50", "−5", "12 m²", "(grey)", "end."]
    ),
    min_size=5,
    max_size=12,
)


@given(WORDS, WORDS, WORDS, st.sampled_from([" ", "\n", "  ", "\u00a0", "** **"]))
def test_any_run_of_whole_words_is_found(before, quoted, after, space):
    text = space.join(before + quoted + after)
    citation = check(text, " ".join(quoted).upper())
    assert citation.before + citation.quote + citation.after in text
    assert citation.quote.replace(space, " ") == " ".join(quoted).replace(space, " ")


@given(WORDS, st.integers(0, 10**7), st.integers(0, 10**7), st.sampled_from([",", ".", " ", "'"]))
def test_no_other_amount_passes(words, stated, claimed, separator):
    def sentence(amount):
        return f"{' '.join(words)} costs " + f"{amount:,}".replace(",", separator)

    for other in (claimed, stated // 10, stated // 1000):
        assert isinstance(check(sentence(stated), sentence(other)), Citation) == (other == stated)


@given(st.text("ab 1.,-−*_\\\n²ß\u00ad\u0301~", min_size=20, max_size=60), st.integers(0, 9), st.text(max_size=3))
def test_what_is_cited_or_suggested_is_verbatim(text, start, noise):
    outcome = check(text, text[start:] + noise)
    assert (suggestion(outcome) if isinstance(outcome, Miss) else outcome.quote) in text


def test_a_row_takes_no_heading_from_the_table_above_its_own(make):
    prices = "| Resource | Unit | Rate |\n|---|---|---|\n| Sand for bedding | t | 12 |"
    bundle = make({"item.md": f"{prices}\n\n| Take-off | Quantity |\n|---|---|\n| North wall of the yard | 95 |\n"})
    cited = bundle.cite("item.md", "North wall of the yard | 95")
    assert (cited.heading, cited.table) == ("| Take-off | Quantity |", "\n\n| North wall of the yard | 95 |")
