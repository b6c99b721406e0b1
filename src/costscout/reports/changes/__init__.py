"""What changed between two issues, as text and as JSON."""
