"""A layout says how to read a file's grids. One reader applies it and one prover judges the result."""
