"""The observations and the fit of each currency, which are stored with the prices that they come from."""

import sqlite3
from datetime import date
from typing import NamedTuple

import numpy as np

from costscout.costing.estimates.intervals import Fit, fit
from costscout.costing.estimates.observations import PRICE, Letting, Observations, Offer, Spelling, observe
from costscout.rates.packing import pack, unpack

METHOD = 5
"""Raise this with any change to the model, or to what makes two lines one item, so that stored fits are made anew."""


class Fitted(NamedTuple):
    observations: Observations
    fit: Fit | None


def refit(connection: sqlite3.Connection, currency: str) -> None:
    connection.execute("DELETE FROM fits WHERE currency = ?", [currency])
    if (seen := read_observations(connection, currency)).lettings:
        found = fit(seen)
        connection.execute(
            "INSERT INTO fits VALUES (?, ?, ?, ?)", [currency, METHOD, pack(seen), found and pack(found)]
        )


def stored_fit(connection: sqlite3.Connection, currency: str) -> Fitted:
    """The fit is None if the stored one was made by another `METHOD`, or is damaged."""
    query = "SELECT observations, fit FROM fits WHERE currency = ? AND method = ?"
    row = connection.execute(query, [currency, METHOD]).fetchone()
    if row and (seen := unpack(Observations, row[0])):
        return Fitted(seen, row[1] and unpack(Fit, row[1]))
    return Fitted(read_observations(connection, currency), None)


def read_observations(connection: sqlite3.Connection, currency: str) -> Observations:
    """Sorts everything, so that the result does not depend on the order in which files were added."""
    contracts = connection.execute(
        "SELECT id, name, date, place FROM contracts WHERE currency = ? ORDER BY date, name, id", [currency]
    ).fetchall()
    position = {row[0]: number for number, row in enumerate(contracts)}
    lettings = [Letting(name, date.fromisoformat(day).toordinal(), place) for _, name, day, place in contracts]
    bids = connection.execute("SELECT id, contract, bidder, rank, source FROM bids WHERE rank > 0")
    offers = sorted((Offer(position[own], *rest), bid) for bid, own, *rest in bids if own in position)
    items = connection.execute("SELECT id, code, description, unit FROM items ORDER BY 2, 3, 4").fetchall()
    query = """SELECT bid, item, CAST(quantity AS REAL), CAST(price AS REAL) FROM prices WHERE bid IN
        (SELECT bids.id FROM bids JOIN contracts ON contracts.id = contract WHERE currency = ? AND rank > 0)"""
    prices = np.fromiter(connection.execute(query, [currency]), PRICE)
    for column, ids in (("offer", [bid for _, bid in offers]), ("spelling", [row[0] for row in items])):
        numbers = np.zeros(max(ids, default=0) + 1, np.int32)
        numbers[ids] = np.arange(len(ids))
        prices[column] = numbers[prices[column]]
    return observe(lettings, [offer for offer, _ in offers], [Spelling(*row[1:]) for row in items], prices)
