"""The graph of a network that is read out through a decoder."""

from dataclasses import replace
from typing import Any

import numpy as np

from .wiring import Wiring


def decoded_wiring(
    recurrent: Any, from_input: Any, readout: np.ndarray, read: np.ndarray, fitted: bool
) -> Wiring:
    """The graph with its ties to the input and the readout, and with the neurons that fire.

    Args:
        recurrent: Of shape (neuron, neuron), `[post, pre]`.
        from_input: Of shape (neuron, input).
        readout: Of shape (class, window × neuron that is read).
        read: The neurons that the decoder reads.
        fitted: Whether the readout was fitted here, which gives a silent neuron weights of 0.
    """
    by_neuron = readout.reshape(-1, len(read))
    weights, live = (
        np.zeros((len(by_neuron), recurrent.shape[0])),
        np.ones(recurrent.shape[0], bool),
    )
    weights[:, read] = by_neuron
    if fitted and weights.any():
        live[read] = by_neuron.any(axis=0)
    return replace(Wiring.from_weights(recurrent, from_input, weights), live=live)
