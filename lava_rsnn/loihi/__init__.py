"""Taking a network to Loihi 2."""
