"""Odd prices, their order, and the quantities that change the winner."""

import datetime
from decimal import Decimal

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from costscout.costing.bids.offers import OfferLine
from support.bids import ACME, BOLT, COLE, WORK, analysed, compared, files, found, offer, priced
from support.histories import ITEMS, made_up_contracts, true_rate, write_history


def on(bidder, analysis):
    own = (each for each in analysis.findings if each.bid and each.bid.name == bidder)
    return [(each.rule, each.description, each.at_stake) for each in own if each.rule != "close_quantity"]


def rivals():
    return offer("bolt", BOLT), offer("cole", COLE)


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        (ACME, []),
        ((6000, 40, 100, 30, 2), [("above_other_bids", "Common excavation", 18_500)]),
        ((6000, 9, 100, 30, 2), [("below_other_bids", "Common excavation", 12_500)]),
        ((6000, 0.01, 100, 30, 2), [("token_price", "Common excavation", 21_490)]),
        ((6000, 20, 100, 30, 1), [("below_other_bids", "Seeding and mulch", 2500)]),
        ((6000, 20, 100, 30, 2.9), []),
    ],
)
def test_high_low_and_token_rates(rates, expected):
    assert on("acme", analysed(offer("acme", rates), *rivals())) == expected


def test_what_all_bids_share_is_said_once_against_the_estimate():
    analysis = analysed(offer("acme", ACME), *rivals(), offer("ours", (6000, 40, 90, 30, 2), role="estimate"))
    assert on("acme", analysis) == [("below_estimate", "Common excavation", 20_000)] and on("bolt", analysis) == []
    assert "bolt 22.00; cole 21.00" in analysis.findings[0].text and "Every bid is below" in analysis.findings[0].text


def test_a_dollar_that_everyone_enters_is_no_token_price():
    work = [*WORK, ("6", "Liquidated damages", "DOL", 1)]
    bids = [
        offer(name, (*rates, last), work) for name, rates, last in (("a", ACME, 1), ("b", BOLT, 1), ("c", COLE, 90))
    ]
    assert "token_price" not in [each.rule for each in analysed(*bids).findings]


def test_a_token_that_most_bids_share_is_not_low_against_the_one_real_rate():
    token = (6000, 0.01, 100, 30, 2)
    assert on("acme", analysed(offer("acme", token), offer("bolt", (7000, *token[1:])), offer("cole", COLE))) == []


def test_front_loading_is_a_share_of_the_bid():
    findings = analysed(offer("acme", (20_000, 20, 80, 30, 1.5)), *rivals()).findings
    (finding,) = (each for each in findings if each.rule == "front_loading")
    assert (finding.rule, finding.description, round(finding.at_stake)) == ("front_loading", "Mobilization", 13_457)
    assert finding.can_change_winner is False and "less than the gap" in finding.effect
    dear = analysed(offer("acme", [2 * rate for rate in ACME]), *rivals())
    assert "front_loading" not in [rule for rule, *_ in on("acme", dear)]
    assert on("acme", analysed(offer("acme", (20_000, 20, 80, 30, 2)))) == [("front_loading", "Mobilization", 9200)]


def test_early_work_other_than_mobilisation():
    work = [WORK[0], ("2", "Clearing and grubbing", "SY", 1000), ("3", "Remove pavement", "SY", 500), *WORK[3:]]
    bids = [offer("a", (6000, 30, 30, 60, 2), work), offer("b", (6000, 20, 20, 80, 2), work)]
    assert [each[1] for each in on("a", analysed(*bids)) if each[0] == "front_loading"] == [
        "Clearing, removals and other early work"
    ]


def test_the_lowest_bid_and_the_power_to_change_the_winner_come_before_mere_size():
    bids = (
        offer("acme", (6000, 14, 100, 30, 2)),
        offer("bolt", (6000, 22, 90, 30, 2)),
        offer("cole", (7000, 21, 110, 90, 2)),
    )
    first, *rest = analysed(*bids).findings
    assert (first.bid.name, first.description, first.can_change_winner) == ("acme", "Common excavation", True)
    assert max(each.at_stake for each in rest) > first.at_stake


def test_a_quantity_that_nearly_decides_is_a_finding_though_its_rate_is_usual():
    (finding,) = analysed(offer("acme", ACME), offer("bolt", (6000, 21, 97, 31, 2))).findings
    assert (finding.rule, finding.description, finding.at_stake) == ("close_quantity", "Asphalt paving", 75)
    assert finding.effect == "bolt would be lowest at 600 TON, 20.0% more than tendered."


def test_a_flip_names_the_first_rival_to_win_who_need_not_be_the_second():
    flips = analysed(offer("acme", ACME), offer("bolt", BOLT), offer("cole", (30_000, 21, 60, 31, 2.5))).flips
    assert [(each.row.line.description, each.flips_at, each.to.name) for each in flips] == [
        ("Asphalt paving", 670, "cole")
    ]


@settings(max_examples=150, deadline=None)
@given(st.data())
def test_each_flip_is_the_nearest_true_change_of_winner(data):
    quantities = data.draw(st.lists(st.integers(2, 400), min_size=1, max_size=4))
    rates = st.lists(st.integers(1, 60).map(lambda n: 20 * n), min_size=len(quantities), max_size=len(quantities))
    bids = dict(enumerate(data.draw(st.lists(st.tuples(rates, st.sampled_from([0, 0, 5])), min_size=2, max_size=4))))
    work = [(str(n), f"Work {n}", "m", quantity) for n, quantity in enumerate(quantities)]

    def totals(line=0, quantity=None):
        at = [quantity if n == line and quantity is not None else each for n, each in enumerate(quantities)]
        return {
            str(name): sum(q * r for q, r in zip(at, own, strict=True)) * (1 - Decimal(off) / 100)
            for name, (own, off) in bids.items()
        }

    offers = [offer(str(name), own, work) for name, (own, _) in bids.items()]
    for each, (_, off) in zip(offers, bids.values(), strict=True):
        cut = -each.as_bid() * off / 100
        each.lines += [OfferLine(None, None, f"Discount {off}%", "LS", Decimal(1), cut, cut)] * bool(off)
    winner, second = sorted(totals(), key=totals().get)[:2]
    assume(totals()[winner] < totals()[second])

    def still_wins(line, quantity):
        return (after := totals(line, quantity))[winner] == min(after.values())

    flips = {int(flip.row.line.code): flip for flip in analysed(*offers).flips}
    for line, quantity in enumerate(quantities):
        if flip := flips.get(line):
            reach, way = abs(flip.flips_at - quantity), 1 if flip.flips_at > quantity else -1
            there, beyond = totals(line, flip.flips_at), totals(line, flip.flips_at + way * Decimal("1e-6"))
            assert flip.flips_at >= 0 and there[flip.to.name] <= there[winner] and beyond[flip.to.name] < beyond[winner]
            reach = max(reach - Decimal("0.01"), 0)
        else:
            reach = 10**9
        # Totals are straight lines, so a winner at both ends wins all the way between them.
        assert still_wins(line, quantity + reach) and still_wins(line, max(quantity - reach, 0))


def test_rates_are_held_against_earlier_contracts_only(cli):
    work = [item[:4] for item in ITEMS[:6]]
    rates = [round(true_rate(item[1], item[3], datetime.date(2025, 1, 1))) for item in work]
    rates[3] *= 3
    paths = files(cli, acme=priced(rates, work), bolt=priced([rate + 2 for rate in rates], work))
    history = write_history(cli.folder / "rates.db")
    (entry,) = compared(cli, *paths, "--rates", history, "--date", "2025-01-01")
    assert [each[:2] for each in found(entry, "above_history")] == [("acme", "Asphalt surface course")]
    assert "40 contracts" in entry["notes"][0] and "Past bids:" in entry["findings"][0]["text"]
    (entry,) = compared(cli, *paths, "--rates", history, "--date", "2023-01-01")
    assert not found(entry, "above_history") and "no contract that can be used" in entry["notes"][0]


def test_a_contract_in_the_history_is_not_held_against_itself(cli):
    contracts = made_up_contracts()
    own = contracts[30]
    rows = {
        bid.bidder: [
            [*price[:3], float(price[3]), float(price[4]), round(float(price[3]) * float(price[4]), 2)]
            for price in bid.prices
        ]
        for bid in own.bids
    }
    (entry,) = compared(cli, *files(cli, **rows), "--rates", write_history(cli.folder / "rates.db", contracts))
    assert entry["notes"][0].startswith("Past bids: 30 contracts") and own.name in " ".join(entry["notes"])
