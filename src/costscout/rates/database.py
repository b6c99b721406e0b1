"""The store's SQLite file: its tables, and opening it without ever changing a file that is not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from costscout.base.errors import StorageError, UserError
from costscout.base.text import one_line

FORMAT = 1
_APPLICATION = b"CsRt"
_WAIT_SECONDS, _WAITS = 1, 1800
"""How long to wait for another command that is writing. The waits are short, since SQLite ignores Ctrl-C meanwhile."""

# Figures are decimal text. `fits` holds nothing that cannot be computed from the rest.
_TABLES = (
    """CREATE TABLE contracts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, is_named INTEGER NOT NULL,
        date TEXT NOT NULL, place TEXT NOT NULL, currency TEXT NOT NULL)""",
    """CREATE TABLE bids (id INTEGER PRIMARY KEY, contract INTEGER NOT NULL REFERENCES contracts ON DELETE CASCADE,
        bidder TEXT NOT NULL, rank INTEGER NOT NULL, is_ranked_by_file INTEGER NOT NULL, is_complete INTEGER NOT NULL,
        total TEXT NOT NULL, prices INTEGER NOT NULL, source TEXT NOT NULL, fingerprint TEXT NOT NULL)""",
    """CREATE TABLE items (id INTEGER PRIMARY KEY, code TEXT NOT NULL, description TEXT NOT NULL, unit TEXT NOT NULL,
        UNIQUE (code, description, unit))""",
    """CREATE TABLE prices (bid INTEGER NOT NULL REFERENCES bids ON DELETE CASCADE, line INTEGER NOT NULL,
        item INTEGER NOT NULL, quantity TEXT NOT NULL, price TEXT NOT NULL, PRIMARY KEY (bid, line)) WITHOUT ROWID""",
    "CREATE TABLE fits (currency TEXT PRIMARY KEY, method INTEGER NOT NULL, observations BLOB NOT NULL, fit BLOB)",
    "CREATE INDEX contracts_by_date ON contracts (date)",
    "CREATE INDEX bids_by_contract ON bids (contract)",
    "CREATE INDEX bids_by_fingerprint ON bids (fingerprint)",
)


def check_store(path: Path, *, may_be_new: bool = False) -> None:
    """Refuses a file that is no price history, by its header alone: SQLite may write to a file that it opens."""
    shown = one_line(str(path))
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{shown} is not a file, so it cannot be a price history", options=["rates"])
        with path.open("rb") as file:
            header = file.read(100)
    except FileNotFoundError:
        if may_be_new:
            return
        advice = "make one with `costscout rates add`"
        raise UserError(f"there is no price history at {shown}: {advice}", options=["rates"]) from None
    except OSError as error:
        raise UserError(f"cannot open {shown}: {error.strerror}", options=["rates"]) from None
    if header and not (header.startswith(b"SQLite format 3\0") and header[68:72] == _APPLICATION):
        raise UserError(f"{shown} is not a costscout price history, and is left as it is", options=["rates"])
    if int.from_bytes(header[60:64]) > FORMAT:
        raise UserError(f"{shown} was written by a later costscout: upgrade to use it", options=["rates"])


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One read transaction, so that everything read is consistent."""
    with _connection(path, "rw") as connection:  # writable, to roll back what a killed writer left
        connection.execute("BEGIN")
        if not _has_tables(connection):
            with closing(sqlite3.connect(":memory:")) as empty:
                yield _with_tables(empty)
        else:
            yield connection


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction: all of it happens, or none."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot write in {one_line(str(path.parent))}: {error.strerror}", options=["rates"]) from None
    with _connection(path, "rwc") as connection:
        _when_free(connection, "PRAGMA foreign_keys = ON")
        _when_free(connection, "PRAGMA secure_delete = ON")  # prices that were removed must not travel on with the file
        _when_free(connection, "BEGIN IMMEDIATE")
        if not _has_tables(connection):
            # Committed at once, so that the file is recognised as ours even if the long transaction is cut off.
            _when_free(_with_tables(connection), "COMMIT")
            _when_free(connection, "BEGIN IMMEDIATE")
        yield connection
        _when_free(connection, "COMMIT")


@contextmanager
def _connection(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    # `Path.as_uri` would name the server of a Windows share as the URI's host, which SQLite refuses.
    address, shown = f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode={mode}", one_line(str(path))
    try:
        with closing(sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY):
            raise StorageError(f"cannot use {shown}: {error}. It is as it was before") from error
        if kind in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise UserError(
                f"{shown} is damaged: restore a copy, or add the bids to a new one", options=["rates"]
            ) from None
        if kind in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            raise UserError(f"cannot use {shown}: {error}", options=["rates"]) from None
        raise


def _when_free(connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Runs the statement, waiting while another command holds the file."""
    for _ in range(_WAITS):
        try:
            return connection.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
    return connection.execute(statement)


def _has_tables(connection: sqlite3.Connection) -> bool:
    return bool(_when_free(connection, "PRAGMA user_version").fetchone()[0])


def _with_tables(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in _TABLES:
        connection.execute(statement)
    return connection
