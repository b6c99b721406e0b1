"""One small, model-written file for each way in which real schedules were misread; and layouts that are wrong."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path
from random import Random

import pytest

from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from schedules.mutants import PROTOTYPE, tally
from schedules.test_tables import BILLS

LAYOUTS = Path(__file__).parent / "layouts"
EXPECTED = json.loads((LAYOUTS / "expected.json").read_text("utf-8"))
UNPROVABLE = {"form-without-header.xlsx", "value-is-the-rate.csv"}
WORK = ("Clear and grub", "Excavate drain", "Lay 300 mm", "Precast gully", "Granular sub-base", "Asphalt surface")


@pytest.mark.parametrize("name", EXPECTED)
def test_it_is_read_right(costscout, name):
    listed = json.loads(costscout("schedules", LAYOUTS / name, "--json").ok().stdout)
    for wanted in EXPECTED[name]["wanted"]:
        [found] = (each for each in listed if _is(each, wanted))
        assert (found["proof"] is None) == bool(found["doubts"]) == (name in UNPROVABLE)
        lines = costscout("schedules", LAYOUTS / name, "--pick", found["pick"], "--lines", "--json").ok().stdout
        descriptions = [line["description"] for line in json.loads(lines)]
        assert len(set(descriptions)) == wanted["lines"]
        assert descriptions[0] == wanted.get("first_description", descriptions[0])
        assert all(map(str.startswith, descriptions, wanted.get("descriptions_start", [])))
        if any(text.lower().startswith(WORK[2].lower()) for text in descriptions) and name != "rounded-summary.xlsx":
            assert all(text.lower().startswith(tuple(map(str.lower, WORK))) for text in descriptions)


def _is(found, wanted):
    is_named = all(part in found["label"] for part in wanted.get("label", "").split(", "))
    if None in (found["total"], wanted["total"]):
        return is_named and (found["total"], found["lines"]) == (wanted["total"], wanted["lines"])
    is_close = abs(Decimal(found["total"]) - Decimal(wanted["total"])) <= wanted.get("within", 0)
    return is_named and is_close and found["lines"] == wanted["lines"]


def test_the_prover_lets_no_more_wrong_layouts_pass_than_its_prototype():
    made, passed = Counter(), Counter()
    for path in sorted(LAYOUTS.iterdir()):
        if path.suffix in (".csv", ".xlsx", ".pdf"):
            counts = tally(path, Random(0), most=200)
            made, passed = made + counts[0], passed + counts[1]
    assert min(made[kind] for kind in PROTOTYPE) > 90
    assert {kind: passed[kind] for kind, share in PROTOTYPE.items() if passed[kind] > share * made[kind]} == {}


@pytest.mark.parametrize("name", BILLS)
def test_an_ordinary_bill_is_never_questioned(read, name):
    assert [doubt for each in read(BILLS[name][0]) for doubt in each.doubts] == []


def test_the_bid_form_of_a_real_pack(corpus):
    [form] = read_price_sets(corpus / "packs/sf-2977j/specs/2977J_00_41_00_Bid_Form.pdf", ReadOptions())
    [priced] = read_price_sets(corpus / "packs/sf-2977j/contract-prices.csv", ReadOptions())
    assert [item.code for item in form.counted_items] == [item.code for item in priced.counted_items]
    assert (form.line_count, form.total, form.doubts) == (51, None, [])
    assert form.counted_items[3].description == "FULL DEPTH PLANING PER 2-INCH DEPTH OF CUT"
