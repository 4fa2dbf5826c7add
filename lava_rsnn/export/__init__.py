"""Taking a network to Loihi 2 or to NIR, and bringing one back from NIR."""
