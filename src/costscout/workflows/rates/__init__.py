"""The price history: filling it, looking into it, and pricing a bill from it."""
