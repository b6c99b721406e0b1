"""Proposing layouts without a model, and choosing among them by proof."""
