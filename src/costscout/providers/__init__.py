"""Model calls: one protocol, three sources of replies, and thin layers over them."""
