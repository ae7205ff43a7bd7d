"""Other libraries' own code, as methods."""
