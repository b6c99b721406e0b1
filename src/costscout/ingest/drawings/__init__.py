"""Reading pages from their picture: drawing sheets, scans and pasted pictures."""
