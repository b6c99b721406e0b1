"""What the store holds: listing contracts, ranking their bids and removing them."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path, PurePath
from typing import NamedTuple

from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, listed, one_line
from costscout.costing.estimates.results import HeldBid, HeldContract
from costscout.costing.measures.money import round_money
from costscout.rates import database


class _StoredBid(NamedTuple):
    id: int
    contract: int
    name: str
    """The contract's name."""
    date: str
    source: str


def list_contracts(path: Path) -> list[HeldContract]:
    database.check_store(path)
    with database.reading(path) as connection:
        return _contracts(connection)


def remove(path: Path, names: Sequence[str], let_on: date | None = None) -> list[HeldContract]:
    """Removes contracts by name, and bids by the name of their file. If a name matches nothing, none is removed."""
    from costscout.rates.fitting import refit

    database.check_store(path)
    with database.writing(path) as connection:
        query = "SELECT bids.id, contract, name, date, source FROM bids JOIN contracts ON contracts.id = contract"
        bids = [
            bid for bid in map(_StoredBid._make, connection.execute(query)) if not let_on or bid.date == str(let_on)
        ]
        chosen = {bid.id: bid.contract for name in names for bid in _called(name, bids)}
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
    """Gives the free ranks to the bids that their file did not rank: by total, with incomplete bids last."""
    query = "SELECT id, rank, is_ranked_by_file, is_complete, total, bidder FROM bids WHERE contract = ?"
    bids = connection.execute(query, [contract]).fetchall()
    free = sorted(set(range(1, len(bids) + 1)) - {rank for _, rank, is_stated, *_ in bids if is_stated})
    unranked = sorted(
        (not is_complete, Decimal(total), bidder, number)
        for number, _, is_stated, is_complete, total, bidder in bids
        if not is_stated
    )
    ranks = [(rank, each[-1]) for rank, each in zip(free, unranked, strict=False)]
    connection.executemany("UPDATE bids SET rank = ? WHERE id = ?", ranks)


def _called(name: str, bids: Sequence[_StoredBid]) -> list[_StoredBid]:
    """The bids of the contract with this name, or else of the file with this name."""
    shown, plain, file = repr(one_line(name, 80)), alphanumeric(name), PurePath(name).name
    contracts = [bid for bid in bids if bid.name == name] or [bid for bid in bids if plain == alphanumeric(bid.name)]
    if len(dates := sorted({bid.date for bid in contracts})) > 1:
        raise UserError(f"{shown} was let on {listed(dates)}; say which one to remove", options=["date"])
    if contracts:
        return contracts
    files = [bid for bid in bids if bid.source == name] or [bid for bid in bids if PurePath(bid.source).name == file]
    if len(sources := sorted({bid.source for bid in files})) > 1:
        raise UserError(f"{shown} can be {listed(sources)}; say which one to remove")
    if not files:
        near = dict.fromkeys(text for bid in bids for text in (bid.name, bid.source) if plain in alphanumeric(text))
        hint = f" Did you mean {listed(near, 4)}?" if near else ""
        raise UserError(f"the history has no contract or file {shown}, so nothing was removed.{hint}")
    return files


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
