"""A lasting conversation about one project."""
