"""Typed events, the append-only log, and the artefacts derived from it."""
