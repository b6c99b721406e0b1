"""Sorting the rows of a table or a printed bill into items and everything else."""
