"""What the store holds: listing contracts, ranking their bids and removing them."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path, PurePath

from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, listed, one_line
from costscout.costing.estimates.results import HeldBid, HeldContract
from costscout.costing.measures.money import round_money
from costscout.rates import database


def list_contracts(path: Path) -> list[HeldContract]:
    database.check_store(path)
    with database.reading(path) as connection:
        return _contracts(connection)


def remove(path: Path, names: Sequence[str], let_on: date | None = None) -> list[HeldContract]:
    """Contracts by their names, and bids by the name of their file. If one name fits nothing, nothing is removed."""
    from costscout.rates.fitting import refit

    database.check_store(path)
    with database.writing(path) as connection:
        query = "SELECT bids.id, contract, name, date, source FROM bids JOIN contracts ON contracts.id = contract"
        held = [row for row in connection.execute(query) if let_on is None or row[3] == str(let_on)]
        chosen = {bid: contract for name in names for bid, contract, *_ in _called(name, held)}
        removed = _contracts(connection, chosen)
        connection.executemany("DELETE FROM bids WHERE id = ?", [(bid,) for bid in chosen])
        connection.execute("DELETE FROM contracts WHERE id NOT IN (SELECT contract FROM bids)")
        connection.execute("DELETE FROM items WHERE id NOT IN (SELECT item FROM prices)")
        for contract in set(chosen.values()):
            rank_bids(connection, contract)
        for currency in sorted({each.currency or "" for each in removed}):
            refit(connection, currency)
    return removed


def rank_bids(connection: sqlite3.Connection, contract: int) -> None:
    """Bids that their file did not rank take the places that are free, by total, and the incomplete ones last."""
    query = "SELECT id, rank, is_ranked_by_file, is_complete, total, bidder FROM bids WHERE contract = ?"
    bids = connection.execute(query, [contract]).fetchall()
    free = sorted(set(range(1, len(bids) + 1)) - {rank for _, rank, is_stated, *_ in bids if is_stated})
    unranked = sorted((not row[3], Decimal(row[4]), row[5], row[0]) for row in bids if not row[2])
    ranks = [(rank, each[-1]) for rank, each in zip(free, unranked, strict=False)]
    connection.executemany("UPDATE bids SET rank = ? WHERE id = ?", ranks)


_Held = tuple[int, int, str, str, str]
"""A bid's id and its contract's; the contract's name and date; the bid's file."""


def _called(name: str, held: Sequence[_Held]) -> list[_Held]:
    shown, plain, file = repr(one_line(name, 80)), alphanumeric(name), PurePath(name).name
    contracts = [row for row in held if row[2] == name] or [row for row in held if plain == alphanumeric(row[2])]
    if len(dates := sorted({row[3] for row in contracts})) > 1:
        raise UserError(f"{shown} was let on {listed(dates)}; say which one to remove", options=["date"])
    files = [row for row in held if row[4] == name] or [row for row in held if PurePath(row[4]).name == file]
    if len(sources := sorted({row[4] for row in files})) > 1 and not contracts:
        raise UserError(f"{shown} can be {listed(sources)}; say which one to remove")
    if not (contracts or files):
        near = dict.fromkeys(text for row in held for text in (row[2], row[4]) if plain in alphanumeric(text))
        hint = f" Did you mean {listed(near, 4)}?" if near else ""
        raise UserError(f"the history has no contract or file {shown}, so nothing was removed.{hint}")
    return contracts or files


def _contracts(connection: sqlite3.Connection, only: Collection[int] | None = None) -> list[HeldContract]:
    bids = defaultdict(list)
    query = "SELECT id, contract, rank, bidder, total, prices, source FROM bids ORDER BY rank, bidder"
    for number, contract, *rest in connection.execute(query):
        if only is None or number in only:
            bids[contract].append(rest)
    found = []
    query = "SELECT id, name, date, place, currency FROM contracts ORDER BY date, name, currency"
    for number, name, day, place, currency in (row for row in connection.execute(query) if row[0] in bids):
        held = [
            HeldBid(rank=rank, bidder=bidder, total=round_money(Decimal(total), currency), prices=prices, source=source)
            for rank, bidder, total, prices, source in bids[number]
        ]
        found.append(
            HeldContract(
                contract=name,
                date=day,
                place=place or None,
                currency=currency or None,
                bids=tuple(each for each in held if each.rank),
                estimates=tuple(each for each in held if not each.rank),
            )
        )
    return found
