"""A layout says how to read a file's grids. `applying` reads by it, and `proving` checks the result."""
