"""Schedules in PDF files and in text that is set in columns."""
