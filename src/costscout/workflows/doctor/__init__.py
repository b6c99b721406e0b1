"""Checking a set-up with a few small model calls."""
