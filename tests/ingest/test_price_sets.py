"""A bundle keeps every price set for its job, and only bids count as other bids."""

from pathlib import Path

import pytest

from costscout.bundles.bundle import open_bundle
from costscout.costing.screening.summary import survey
from costscout.ingest.options import IngestOptions
from costscout.ingest.pipeline import ingest

WORK = [("Trench depth < 2 m", "m", 120), ("Trench depth > 2 m", "m", 120), ("Kerb", "m", 40), ("Sign", "nr", 3)]


def bill(*rates, work=WORK, title=""):
    rows = [f"{name},{unit},{size},{rate},{size * rate}" for (name, unit, size), rate in zip(work, rates, strict=False)]
    return "\n".join([title, "Description,Unit,Quantity,Rate,Amount", *rows])


def tabulation(**columns):
    rows = [
        "Bid date:,2026-03-04",
        ",,," + ",,".join(columns) + ",",
        "Description,Unit,Quantity" + ",Rate,Amount" * len(columns),
    ]
    for index, (name, unit, size) in enumerate(WORK):
        rows.append(f"{name},{unit},{size}," + ",".join(f"{r[index]},{r[index] * size}" for r in columns.values()))
    return "\n".join(rows)


def kept(tender):
    return [(each.name, each.role, each.date) for each in open_bundle(tender.out).price_sets]


def references(tender):
    return [
        [(each.label, each.rate) for each in line.reference_rates] for line in open_bundle(tender.out).baseline.lines
    ]


def test_the_estimate_is_kept_and_is_no_other_bid(tender):
    columns = {"Engineer's Estimate": (10, 20, 30, 50), "Acme": (90, 21, 31, 51), "Bolt": (12, 22, 0, 52)}
    tender.put({"tab.csv": tabulation(**columns, Average=(51, 21, 15, 51))}).ingest(pick=2)

    day = "2026-03-04"
    assert kept(tender) == [("Acme", "bid", day), ("Engineer's Estimate", "estimate", day), ("Bolt", "bid", day)]
    assert [line.rate for line in open_bundle(tender.out).price_sets[2].lines] == [12, 22, 0, 52]
    assert references(tender) == [[("Bolt", 12)], [("Bolt", 22)], [], [("Bolt", 52)]]
    own, *others = (bundle := open_bundle(tender.out)).price_sets
    (lead,) = (each for each in survey(bundle.baseline, others).leads if each.rule == "above_other_bids")
    assert "Other bids: Bolt 12.00. Estimate: 10.00." in lead.detail and own.name == "Acme"


def test_bids_in_files_of_their_own_are_kept_and_follow_a_refresh(tender):
    other_job = [("Roof", "m2", 900), ("Gutter", "m", 70), ("Kerb", "m", 41), ("Sign", "nr", 3)]
    files = {
        "acme.csv": bill(10, 20, 30, 50),
        "bolt.csv": bill(52, 32, 22, 12, work=WORK[::-1], title="Tender date: 4.3.2026"),
        "owner/estimate.csv": bill(9, 19, 29, 49),
        "roofing.csv": bill(1, 2, 3, 4, work=other_job),
    }
    tender.put(files).ingest(schedule=Path("acme.csv"))
    assert kept(tender)[1:] == [("bolt.csv", "bid", "4.3.2026"), ("estimate.csv", "estimate", None)]
    assert references(tender) == [[("bolt.csv", rate)] for rate in (12, 22, 32, 52)]

    assert not tender.ingest().changed
    tender.put({"bolt.csv": bill(13, 23, 33, 53)}).ingest()
    assert references(tender)[0] == [("bolt.csv", 13)]
    for name in ("bolt.csv", "owner/estimate.csv"):
        (tender.source / name).unlink()
    tender.ingest()
    assert len(kept(tender)) == 1 and references(tender)[0] == []


@pytest.mark.parametrize(
    ("name", "rates"),
    [("acme rev B.csv", (11, 20, 30, 50)), ("acme_v2.csv", (11, 20, 30, 50)), ("signed.csv", (10, 20, 30, 50))],
)
def test_a_revision_or_a_copy_is_no_other_bid(tender, name, rates):
    tender.put({"acme.csv": bill(10, 20, 30, 50), name: bill(*rates)}).ingest(schedule=Path("acme.csv"))
    assert len(kept(tender)) == 1


def test_a_letting_keeps_the_bids_of_one_contract(corpus, tmp_path):
    ingest([corpus / "schedules/us-indot-bidtabs.xls"], tmp_path / "b", IngestOptions(pick=1))
    own, *others = open_bundle(tmp_path / "b").price_sets
    assert others and {len(each.lines) for each in others} == {len(own.lines)}
    assert {(each.role, each.date) for each in others} == {("bid", own.date)} and own.date
