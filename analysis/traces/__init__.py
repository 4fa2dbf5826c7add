"""Spikes over trials, the graph that they came from, and their file."""
