"""The store of past bids, in one SQLite file."""
