"""Reading, searching and quoting knowledge bases."""
