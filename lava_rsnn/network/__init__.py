"""A trained network: running it, reading it out, and its file."""
