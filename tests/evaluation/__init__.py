"""`make eval`: what a model finds in generated projects, which traps it falls into, and how good its odds are."""
