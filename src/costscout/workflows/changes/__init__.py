"""Comparing two issues of a project: its bill, documents and sheets."""
