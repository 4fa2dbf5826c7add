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
    last = max(leaving, key=lambda p: (places[p.source].lag_steps, p.weights is not None, p.target))
    parts = [(places[name].neurons, w) for name, target, w in leaving if target == last.target]
    matrix = np.hstack([np.eye(len(neurons)) if w is None else w for neurons, w in parts])
    read, columns = np.unique(np.concatenate([n for n, _ in parts]), return_inverse=True)
    weights = np.zeros((len(matrix), len(read)))
    np.add.at(weights.T, columns, matrix.T)
    bias = np.zeros(len(weights))
    for _, target, column in graph.biases():
        if target == last.target and column is not None:
            bias += column.ravel()

    node = graph.nodes[last.target]
    if hasattr(node, "v_leak"):
        warnings.warn(
            f"The node '{last.target}' does not spike, and NIR does not say when it is read: "
            "predictions come from the voltage at which its mean input would hold it.",
            stacklevel=3,
        )
    gain = np.ravel(getattr(node, "r", 1) * getattr(node, "w_in", 1))
    bias = gain * bias + np.ravel(getattr(node, "v_leak", 0))
    kind = f"the mean input of '{last.target}'"
    return Decoder(1, read, root=False), Readout(gain[:, None] * weights, bias, kind)
