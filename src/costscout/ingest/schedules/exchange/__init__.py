"""Schedules in the national exchange formats."""
