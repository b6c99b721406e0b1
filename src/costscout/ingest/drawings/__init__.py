"""Pages that must be looked at to be read: drawing sheets, scans and pasted pictures."""
