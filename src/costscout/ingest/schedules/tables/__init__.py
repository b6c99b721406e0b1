"""Schedules in spreadsheets and delimited text."""
