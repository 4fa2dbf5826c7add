"""Plots of spikes, networks and comparisons. The reports are drawn with these.

Each function draws on the Matplotlib axes `ax`, or else in a new pyplot figure, and returns the
axes. None changes a global setting, and names and labels are never read as formulas.
"""

from .activity import raster, voltages
from .findings import accuracy, rtd_groups, rtd_over_time, rtd_pairs
from .geometry import barcode, distances, embedding, persistence
from .synapses import layers, weight_history, weights

__all__ = [
    "accuracy",
    "barcode",
    "distances",
    "embedding",
    "layers",
    "persistence",
    "raster",
    "rtd_groups",
    "rtd_over_time",
    "rtd_pairs",
    "voltages",
    "weight_history",
    "weights",
]
