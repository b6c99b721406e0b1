"""Every sheet, delimited text and printed page as one kind of grid, and what can be seen in a grid."""
