"""Real files, against the totals that they state."""

import json
from decimal import Decimal

from costscout.ingest.schedules.reader import ReadOptions, read_price_sets


def test_every_expected_price_set_is_offered_and_reconciles(corpus):
    found = {}
    for name, expected in json.loads((corpus / "expected.json").read_text()).items():
        price_sets = read_price_sets(corpus / name, ReadOptions())
        found[name] = {s.total: s.line_count for s in price_sets}
        assert [s.discrepancy for s in price_sets if s.discrepancy] == []
        for entry in expected:
            count = found[name][entry["total"] and Decimal(entry["total"])]
            assert count == entry.get("lines", count), name
    # The printed tabulation and the spreadsheet hold the same bids.
    assert found["schedules/us-indot-bidtabs.pdf"] == found["schedules/us-indot-bidtabs.xls"]


def test_a_bid_finds_the_order_beside_it(corpus):
    [bid] = read_price_sets(corpus / "schedules/de-bvbs-ava.X84", ReadOptions())
    assert bid.total == bid.stated_total == Decimal("1421003968.15")
