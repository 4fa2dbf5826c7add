"""Tests and intervals: over stimuli, over seeds, and of ensembles."""
