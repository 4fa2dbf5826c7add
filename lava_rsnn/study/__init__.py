"""The whole experiment: train every model, compare their representations, and judge."""
