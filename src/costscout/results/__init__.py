"""The outcome of a run, worked out from its records and the decisions on it."""
