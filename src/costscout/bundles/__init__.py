"""Reading, searching and quoting a bundle: one project's documents and prices."""
