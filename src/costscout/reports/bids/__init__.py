"""A comparison of bids as a transcript, as JSON, as a page and as a workbook."""
