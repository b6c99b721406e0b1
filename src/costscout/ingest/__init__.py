"""Turning documents and price schedules into a bundle."""
