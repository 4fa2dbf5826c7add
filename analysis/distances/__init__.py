"""Distances between stimuli, as one population responds to them."""
