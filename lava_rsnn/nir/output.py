"""The output of a NIR graph as a readout: its mean over a stimulus, linear in the firing rates."""

import warnings

import numpy as np

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.readout import Decoder, Readout

from .layout import Layout


def output_readout(graph: FlatGraph, layout: Layout) -> tuple[Decoder, Readout]:
    """Scores for the graph's deepest output, from the populations before it."""
    places = layout.populations
    leaving = [p for p in graph.projections() if p.source in places and p.target not in places]
    if not leaving:
        raise InputError("No spiking node of this graph leads to an output.")
    last = max(leaving, key=lambda p: (places[p.source].lag_steps, p.is_weighted, p.target))
    parts = [(places[p.source].neurons, p.weights) for p in leaving if p.target == last.target]
    read = np.unique(np.concatenate([neurons for neurons, _ in parts]))
    weights = np.zeros((last.weights.shape[0], len(read)))
    for neurons, matrix in parts:
        weights[:, np.searchsorted(read, neurons)] += matrix.toarray()
    bias = sum(c.weights.toarray().ravel() for c in graph.biases() if c.target == last.target)

    if hasattr(graph.nodes[last.target], "v_leak"):
        warnings.warn(
            f"The node '{last.target}' does not spike, and NIR does not say when it is read: "
            "predictions come from the voltage at which its mean input would hold it.",
            stacklevel=3,
        )
    gain = graph.values(last.target, "r", 1) * graph.values(last.target, "w_in", 1)
    bias = gain * bias + graph.values(last.target, "v_leak", 0)
    kind = f"the mean input of '{last.target}'"
    return Decoder(1, read, root=False), Readout(gain[:, None] * weights, bias, kind)
