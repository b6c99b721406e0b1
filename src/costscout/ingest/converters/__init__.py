"""One module for each format, with `extract(path, encoding) -> Extraction`. Each is imported when a file needs it."""
