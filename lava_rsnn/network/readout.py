"""From spikes to a class: the decoder, and the linear readout."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lava_rsnn.analysis import states_from_counts
from lava_rsnn.processes import Spikes

_STIMULI_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Decoder:
    """The state of a stimulus: √(count / duration) of some `neurons`, in equal `windows`.

    Without `root` it is count / duration, on which a readout trained elsewhere is linear.
    """

    windows: int
    neurons: np.ndarray
    root: bool = True

    def states(
        self, stimuli: Spikes, respond: Callable[[Spikes], Spikes] = lambda spikes: spikes
    ) -> np.ndarray:
        """The states of `respond(stimuli)`, of shape (stimulus, window × neuron).

        The stimuli go through in batches, so the whole response is never held at once.
        """
        states = np.empty((len(stimuli), self.windows, len(self.neurons)), np.float32)
        for first in range(0, len(stimuli), _STIMULI_AT_ONCE):
            batch = slice(first, first + _STIMULI_AT_ONCE)
            counts = respond(stimuli[batch]).window_counts(self.windows)[:, :, self.neurons]
            n_steps = stimuli.n_steps[batch, None, None]
            states[batch] = states_from_counts(counts, n_steps) if self.root else counts / n_steps
        return states.reshape(len(stimuli), -1)


@dataclass(frozen=True, eq=False)
class Readout:
    """A linear classifier of states.

    Attributes:
        weights: Of shape (class, window × neuron).
        bias: One value a class.
        kind: How it was fitted, in words.
    """

    weights: np.ndarray
    bias: np.ndarray
    kind: str

    def scores(self, states: np.ndarray) -> np.ndarray:
        """Of shape (stimulus, class). The highest is the prediction."""
        return states @ self.weights.T + self.bias

    def accuracy(self, states: np.ndarray, classes: np.ndarray) -> float:
        return accuracy(self.scores(states), classes)


def stored_readout(decoder: Decoder, readout: Readout) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays and the scalars that stand for the two in any file."""
    arrays = {
        "decoder_neurons": decoder.neurons,
        "readout_weights": readout.weights,
        "readout_bias": readout.bias,
    }
    scalars = {
        "decoder_windows": decoder.windows,
        "decoder_root": decoder.root,
        "readout_kind": readout.kind,
    }
    return arrays, scalars


def restored_readout(stored: Mapping[str, Any]) -> tuple[Decoder, Readout]:
    """The inverse of `stored_readout`, from its arrays and scalars together."""
    root = bool(stored.get("decoder_root", True))
    return (
        Decoder(int(stored["decoder_windows"]), stored["decoder_neurons"], root),
        Readout(stored["readout_weights"], stored["readout_bias"], stored["readout_kind"]),
    )


def accuracy(scores: np.ndarray, classes: np.ndarray) -> float:
    """The share of stimuli whose own class has the highest score."""
    return float(np.mean(scores.argmax(axis=1) == classes))
