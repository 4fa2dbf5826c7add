"""From settings and a dataset to a trained network."""
