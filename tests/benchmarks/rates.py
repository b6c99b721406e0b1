"""How right and how quick the price history is.

    python tests/benchmarks/rates.py accuracy CORPUS
    python tests/benchmarks/rates.py alternatives CORPUS
    python tests/benchmarks/rates.py speed CORPUS

Accuracy: the backtest on Indiana's lettings, on poorer cuts of them, and beside CostEstimateGenerator's rule.
Alternatives: what `basis: history` promises for a cheaper item of the same bid, beside the bidder's own rate for it.
Speed: the real commands, on Indiana and on ten renamed copies of it with their figures shaken.
"""

import argparse
import csv
import gzip
import random
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import permutations
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import machine, print_table, progress, sealed_folder
from benchmarks.usage import usage_of
from costscout.costing.estimates.backtest import backtest, errors_of, predictions
from costscout.costing.estimates.intervals import trial_of
from costscout.costing.estimates.results import WantedWork
from costscout.costing.items import item_key
from costscout.costing.price_sets import PricedLine
from costscout.rates.adding import add_contracts
from costscout.rates.history import RateHistory
from costscout.workflows.rates.plain import PlainOptions, read_plain


def generator_rates(contracts, history, found):
    """The core rule of derek-betz/CostEstimateGenerator, rewritten.

    A median of all bids at a similar quantity, the nearest in district and year first, until there are fifty. The
    weighted average stands in for its fall-backs.
    """
    bids = defaultdict(list)
    for contract in contracts:
        for bid in contract.bids:
            bought = defaultdict(lambda: np.zeros(2))
            for each in bid.prices:
                bought[each.description, each.unit] += (float(each.quantity), float(each.quantity) * float(each.price))
            for item, (quantity, amount) in bought.items():
                bids[item].append((quantity, amount / quantity, contract.date.toordinal(), int(contract.place)))
    by_key = defaultdict(list)
    for item, rows in bids.items():
        by_key[item_key(WantedWork(*item))] += rows
    by_item = [np.array(by_key[item]).T for item in history.items]

    def rate(start, contract, item, wanted, average):
        quantity, price, day, place = by_item[item]
        year, is_local = (start - 1 - day) // 365, place == int(history.lettings[contract].place)
        for most in (1.5, 2):
            used, is_near = np.zeros(len(day), bool), (quantity >= wanted / 2) & (quantity <= wanted * most)
            for pool in (area & (year == age) for area in (is_near & is_local, is_near) for age in range(3)):
                if used.sum() < 50 and pool.any():
                    used |= pool & (np.abs(price - price[pool].mean()) <= 2 * price[pool].std() + 1e-9)
            if used.sum() >= 10:
                break
        return np.median(price[used]) if used.any() else average

    return np.array(list(map(rate, found.start, found.contract, found.item, found.quantity, found.average)))


def without_places(history):
    """The backtest for jobs whose place is not known, as in a run, or in `price` without `--place`."""

    def placeless(model, later):
        trial = trial_of(model, later)
        return trial._replace(jobs=trial.jobs._replace(place=np.full_like(trial.jobs.place, -1)))

    with mock.patch("costscout.costing.estimates.backtest.trial_of", placeless):
        return backtest(history)


def cuts(contracts):
    """Histories such as other owners have."""
    last = contracts[-1].date

    def with_bids(change):
        return [replace(each, bids=change(each)) for each in contracts]

    def without_codes(contract):
        return [replace(bid, prices=[each._replace(code="") for each in bid.prices]) for bid in contract.bids]

    def inflated(contract):
        day = last - (last - contract.date) * 3.3
        rise = 1.07 ** ((day - last).days / 365)
        bids = [
            replace(bid, prices=[each._replace(price=f"{float(each.price) * rise:.6g}") for each in bid.prices])
            for bid in contract.bids
        ]
        return replace(contract, date=day, bids=bids)

    yield "No codes and no places", [[replace(each, place="") for each in with_bids(without_codes)]]
    yield "Only the low bids", [with_bids(lambda each: [bid for bid in each.bids if bid.rank == 1])]
    yield "Spread over ten years, at 7% a year", [list(map(inflated, contracts))]
    chance = random.Random(1)
    for size, draws in ((200, 5), (40, 20), (10, 60), (5, 100), (2, 200)):
        yield f"{size} contracts ({draws} draws)", [chance.sample(contracts, size) for _ in range(draws)]


def accuracy(corpus: Path, folder: Path) -> None:
    def observed(contracts):
        add_contracts(store := folder / "rates.db", [contracts])
        history = RateHistory(store).observations()
        store.unlink()
        return history

    contracts = read_plain(corpus / "history" / "indiana.csv.gz", "indiana", PlainOptions()).contracts
    history = observed(contracts)
    whole, found = backtest(history), predictions(history)
    methods = {
        "costscout": whole.model,
        "The same, not told the job's place": without_places(history).model,
        "The same, adding up its medians": errors_of(found, found.rate),
        "Weighted average": whole.weighted_average,
        "CostEstimateGenerator's rule": errors_of(found, generator_rates(contracts, history, found)),
    }
    rows = [[name, *(f"{value:.1%}" for _, value in errors)] for name, errors in methods.items()]
    print(f"{whole.lines:,} lines of {whole.contracts} contracts")
    print_table([["Method", "Median line", "Money-weighted", "Median contract", "All contracts"], *rows])

    rows = [
        ["History", "Money priced", "Money-weighted", "Weighted average", "Rates inside", "Totals inside", "P90/P10"]
    ]
    for name, draws in [("Indiana", None), *cuts(contracts)]:
        progress(name)
        every = [whole] if draws is None else [backtest(observed(each)) for each in draws]
        tested = [each for each in every if each.model]
        rows.append(
            [
                name,
                f"{statistics.mean(each.money_priced for each in every):.0%}",
                f"{statistics.median(each.model.money_weighted for each in tested):.1%}",
                f"{statistics.median(each.weighted_average.money_weighted for each in tested):.1%}",
                f"{np.average([each.inside_interval for each in tested], weights=[each.lines for each in tested]):.1%}",
                f"{statistics.mean(each.totals_inside_interval for each in tested):.1%}",
                f"{statistics.median(each.interval_width for each in tested):.1f}",
            ]
        )
    print_table(rows)


def alternatives(corpus: Path, folder: Path) -> None:
    """Pairs each line with the items of its bid that have its unit and first word, and cost 50 to 100% of it."""
    contracts = read_plain(corpus / "history" / "indiana.csv.gz", "indiana", PlainOptions()).contracts
    add_contracts(store := folder / "rates.db", [contracts])
    history, day, savings = RateHistory(store), date(2025, 4, 1), []
    bids = [bid for contract in contracts if contract.date >= day for bid in contract.bids if bid.rank == 1]
    for bid in bids:
        lines = [
            PricedLine(code, None, description, unit, Decimal(quantity), Decimal(price), Decimal(0))
            for code, description, unit, quantity, price in bid.prices
        ]
        families = defaultdict(list)
        for line, usual in zip(lines, history.estimator(lines, date=day).estimate_all(lines, 0), strict=True):
            if usual.rate:
                wording, unit = item_key(line)
                families[wording.split()[0], unit].append((wording, line.rate, usual))
        for (wording, rate, usual), (other, own, cheaper) in (p for f in families.values() for p in permutations(f, 2)):
            if wording != other and rate / 2 <= own < rate and cheaper.rate < rate:
                counted = min(cheaper.rate * max(rate / usual.rate, 1), rate)  # a loss is refused
                savings.append([rate > usual.p90, *(1 - each / rate for each in (cheaper.rate, counted, own))])
    every = np.array(savings, float)
    rows = [
        [f"{name}: {len(pairs):,}", *(f"{mean:.0%}" for mean in pairs[:, 1:].mean(0))]
        for name, pairs in (("All", every), ("The line is above the history's interval", every[every[:, 0] > 0]))
    ]
    print(f"{len(bids)} low bids")
    print_table([["Pairs", "At the history's rate", "As `basis: history` prices it", "At the bidder's rate"], *rows])


def speed(corpus: Path, folder: Path) -> None:
    source, chance = corpus / "history" / "indiana.csv.gz", random.Random(1)

    def rows():
        with gzip.open(source, "rt", newline="") as file:
            yield from csv.DictReader(file)

    @cache
    def shaken(copy, figure):
        """Equal prices stay equal, or a bid that the file repeats would become two bids that nothing parts."""
        return f"{float(figure) * chance.uniform(0.8, 1.25):.2f}"

    sample = [row for row in rows() if chance.random() < 0.04]
    with gzip.open(folder / "ten.csv.gz", "wt", newline="", compresslevel=1) as file:
        (writer := csv.DictWriter(file, list(sample[0]))).writeheader()
        for copy in range(10):
            writer.writerows(
                row | {"contract": f"{row['contract']}/{copy}", "price": shaken(copy, row["price"])} for row in rows()
            )
    table, last = defaultdict(list), sample[-1]["contract"]
    for times, history in ((1, source), (10, folder / "ten.csv.gz")):
        store, bill = folder / f"{times}.db", folder / f"bill-{times}.csv"
        with bill.open("w", newline="") as file:
            (
                writer := csv.DictWriter(file, ["code", "description", "unit", "quantity"], extrasaction="ignore")
            ).writeheader()
            writer.writerows(sample[: 1000 * times])
        pricing = ("price", bill, "--rates", store)
        earlier = (*pricing, "--date", date(2025, 6, 1))
        for name, arguments, rounds in (
            ("`rates add`, with the fit", ("rates", "add", history, "--rates", store), 1),
            ("`rates list`", ("rates", "list", "--rates", store), 3),
            ("`rates show`", ("rates", "show", "common excavation", "--rates", store), 3),
            ("`price`, 1,000 lines", pricing, 5),
            ("The same for an earlier date, the first time", earlier, 1),
            ("The same again", earlier, 5),
            ("`rates backtest`", ("rates", "backtest", "--rates", store), 1),
            ("`rates remove`, with the fit", ("rates", "remove", last + "/0" * (times > 1), "--rates", store), 1),
        ):
            progress(f"{name} x {times}")
            used = [usage_of([sys.executable, "-m", "costscout", *arguments], folder) for _ in range(rounds)]
            _, seconds, megabytes = map(statistics.median, zip(*used, strict=True))
            table[name].append(f"{seconds:.2f} s, {megabytes:.0f} MB")
        estimator, took = RateHistory(store).estimator(), []
        for row in sample[:1000]:
            work = WantedWork(
                row["description"] + chance.choice(["", " special"]), row["unit"], Decimal(row["quantity"])
            )
            began = time.process_time()
            estimator.estimate(work)
            took.append(1000 * (time.process_time() - began))
        table["One look-up: median, slowest of 1,000"].append(f"{statistics.median(took):.2f} ms, {max(took):.1f} ms")
    print_table(
        [
            ["CPU time and memory", "Indiana", "Ten times the prices and lines"],
            *([name, *each] for name, each in table.items()),
        ]
    )


def main() -> None:
    cases = {"accuracy": accuracy, "alternatives": alternatives, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=list(cases))
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    with sealed_folder() as folder:
        cases[arguments.case](arguments.corpus.resolve(), folder)
    print(machine())


if __name__ == "__main__":
    main()
