"""The price history and a priced bill, as text and as files."""
