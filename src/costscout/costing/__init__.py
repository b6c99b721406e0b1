"""Baselines, proposals and all arithmetic on them. Pure: no files, no model."""
