"""What every package may use: errors, text, dates, paths, files and signals."""
