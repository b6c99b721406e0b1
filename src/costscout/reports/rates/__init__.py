"""What the price history and a priced bill look like."""
