"""Comparing bids: from the files that were opened to one analysis for each contract."""
