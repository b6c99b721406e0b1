"""Comparing the bids for one contract, from their arithmetic to the questions that they raise."""
