"""Reading any sheet, delimited text or printed page into a grid of cells, and finding its headers and columns."""
