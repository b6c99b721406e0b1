"""Any input gives price sets that can be used, or a UserError."""

import contextlib
import re
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from costscout.base.errors import UserError
from costscout.costing.baseline import Baseline
from costscout.costing.measures.numbers import figure
from schedules.samples import BC3, GAEB, NS3459, PRINTED_BILL, PRINTED_TABULATION
from schedules.test_tables import BILLS

SAMPLES = {
    "bill.csv": [text for text, *_ in BILLS.values()],
    "bill.txt": [PRINTED_BILL, PRINTED_TABULATION],
    "bill.bc3": [BC3],
    "bill.x86": [GAEB],
    "bill.xml": [NS3459],
}
AWKWARD = [
    "",
    "0",
    "-1",
    "1.000",
    "1,000",
    "999999999999999",
    "1e-99",
    "9e14",
    "NaN",
    "²",
    "٣",
    "Total",
    "VAT",
    "%",
    "#REF!",
]
SEPARATORS = [",", ";", '"', "\n", "\r", "\0", "|", "\\", "~", "#", "  ", "\f"]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from(AWKWARD + SEPARATORS) | st.text(max_size=4)), max_size=8
)

reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def use(read, content, name):
    with contextlib.suppress(UserError):
        for price_set in read(content, name):
            paths = {concept.path for concept in price_set.item_documents()}
            assert price_set.discrepancy != ""
            if baseline := price_set.baseline():
                assert Baseline.model_validate_json(baseline.model_dump_json()).total == price_set.total
                assert {line.document for line in baseline.lines} <= paths


@pytest.mark.parametrize("name", SAMPLES)
@reusing_the_folder
@given(st.data(), EDITS)
def test_edited_files(read, name, data, edits):
    # Tags stay whole, or little would get past the XML parser.
    tokens = re.findall(r"<[^>]*>|[\w.]+|.", data.draw(st.sampled_from(SAMPLES[name])), re.DOTALL)
    editable = [index for index, token in enumerate(tokens) if not token.startswith("<")]
    for position, replacement in edits:
        tokens[editable[position % len(editable)]] = replacement
    use(read, "".join(tokens), name)


@reusing_the_folder
@given(st.binary(), st.sampled_from([*SAMPLES, "bill.xlsx", "bill.xls", "bill.ods"]))
def test_any_bytes(read, content, name):
    use(read, content, name)


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]))
def test_a_figure_is_read_back_however_it_is_grouped(value, marks):
    assert figure(f"{value:,f}".translate(str.maketrans(",.", marks))) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 234,-", "1234"),
        ("kr 1 234:-", "1234"),
        ("($1,234.50)", "-1234.50"),
        ("-€ 12,5", "-12.5"),
        ("−3", "-3"),
        ("250.00-", "-250"),
        ("$1,200.00*", "1200"),
        ("1,23,456.00", "123456"),
        ("1.2E+05", "120000"),
        *((text, None) for text in ("NaN", "1.2.3", "12,34,5", "1-2", "10%", "-", "1 2", "2026-01-05", "m²")),
    ],
)
def test_spellings_of_figures(text, value):
    assert figure(text) == (value and Decimal(value))
