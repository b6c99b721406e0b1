"""Made-up price histories whose truth is known."""

import csv
import math
import random
from datetime import date, timedelta
from decimal import Decimal

from costscout.rates.adding import add_contracts
from costscout.rates.contracts import NewBid, NewContract, bid_price

# Code, description, unit, usual quantity, and the rate at that quantity on the first day.
ITEMS = [
    ("201", "Excavation, common", "m3", 2000, 20),
    ("202", "Excavation, rock", "m3", 300, 90),
    ("301", "Aggregate base, 150 mm", "m2", 3000, 14),
    ("401", "Asphalt surface course", "t", 800, 110),
    ("402", "Asphalt base course", "t", 1500, 85),
    ("501", "Concrete kerb", "m", 600, 45),
    ("502", "Granite kerb", "m", 400, 120),
    ("601", "Pipe, concrete, 300 mm", "m", 250, 130),
    ("602", "Pipe, plastic, 300 mm", "m", 250, 95),
    ("603", "Manhole, 1200 mm", "each", 12, 3200),
    ("701", "Line marking, paint", "m", 5000, 1.5),
    ("801", "Topsoil and seeding", "m2", 4000, 6),
]
FIRST_DAY = date(2023, 1, 10)
SLOPE = -0.2
COLUMNS = ("contract", "date", "place", "rank", "bidder", "code", "description", "unit", "quantity", "price")


def true_rate(description, quantity, day=FIRST_DAY, inflation=0.04):
    *_, usual, rate = next(item for item in ITEMS if item[1] == description)
    return rate * (quantity / usual) ** SLOPE * (1 + inflation) ** ((day - FIRST_DAY).days / 365)


def made_up_contracts(count=40, *, days=720, inflation=0.04, noise=0.15, currency="", seed=1, north=1.0):
    """Three bids for each, on ten of the items and mobilisation. `north` multiplies the prices of that place."""
    chance, contracts = random.Random(seed), []
    for number in range(count):
        day = FIRST_DAY + timedelta(days * number // count)
        place = ("North", "South")[number % 2]
        level = math.exp(chance.gauss(0, noise / 2)) * (north if place == "North" else 1)
        bill = [(*item[:3], round(item[3] * math.exp(chance.gauss(0, 0.8))) + 2) for item in chance.sample(ITEMS, 10)]
        bids = []
        for rank, bidder in enumerate(chance.sample(["Alder", "Birch", "Cedar", "Dogwood"], 3), 1):
            prices = [bid_price("100", "Mobilisation", "LS", Decimal(1), Decimal(chance.randrange(20, 90) * 1000))]
            for code, description, unit, quantity in sorted(bill):
                rate = true_rate(description, quantity, day, inflation) * level * math.exp(chance.gauss(0, noise))
                prices.append(bid_price(code, description, unit, Decimal(quantity), Decimal(f"{rate:.2f}")))
            bids.append(NewBid(bidder, prices, rank))
        contracts.append(NewContract(f"C-{number + 1:03}", day, "past-bids.csv", bids, place, currency))
    return contracts


def write_history(path, contracts=None):
    add_contracts(path, [made_up_contracts() if contracts is None else contracts])
    return path


def plain_rows(contracts):
    return [
        [each.name, str(each.date), each.place, str(bid.rank), bid.bidder, *price]
        for each in contracts
        for bid in each.bids
        for price in bid.prices
    ]


def write_plain(path, rows, columns=COLUMNS, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([columns, *rows])
    return path
