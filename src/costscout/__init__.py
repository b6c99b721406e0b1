"""costscout: models propose savings, code checks and counts them, a person decides."""

__version__ = "0.5.0"
