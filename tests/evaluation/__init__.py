"""`make eval`: how much a model finds in three invented projects, and which traps it falls into."""
