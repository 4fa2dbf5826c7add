"""From spikes to a class: the decoder, and the linear readout."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.analysis import Wiring, decoded_wiring, states_from_counts
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.reprs import short_repr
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

    __repr__ = short_repr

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
        return states.reshape(len(stimuli), self.windows * len(self.neurons))


@dataclass(frozen=True, eq=False)
class Readout:
    """A linear classifier of states.

    Attributes:
        weights: Of shape (class, window × neuron).
        bias: One value a class.
        kind: How it was fitted, in words.
        classes: The label of each row, if known.
        text_order: Whether the rows are in the order of their unknown labels sorted as text, with
            10 before 2, as in files of format version 1.
    """

    weights: np.ndarray
    bias: np.ndarray
    kind: str
    classes: np.ndarray | None = None
    text_order: bool = False

    __repr__ = short_repr

    def scores(self, states: np.ndarray) -> np.ndarray:
        """Of shape (stimulus, class). The highest is the prediction."""
        return states @ self.weights.T + self.bias

    def accuracy(self, states: np.ndarray, classes: np.ndarray) -> float:
        return accuracy(self.scores(states), classes)

    def named(self, labels: ArrayLike) -> "Readout":
        """With these labels for its classes, and its rows in their order."""
        classes = np.unique(labels)
        if len(classes) != len(self.bias):
            raise InputError(
                f"The network tells {len(self.bias)} classes apart, but there are {len(classes)}."
            )
        rows = np.argsort(np.argsort(classes.astype(str))) if self.text_order else slice(None)
        return Readout(self.weights[rows], self.bias[rows], self.kind, classes)

    def for_stimuli(self, stimuli: object) -> "Readout":
        """If it is in text order, named after the dataset that the stimuli are from."""
        classes = getattr(stimuli, "class_names", ())
        return self.named(classes) if self.text_order and len(classes) == len(self.bias) else self


def read_out_wiring(recurrent: Any, from_input: Any, decoder: Decoder, readout: Readout) -> Wiring:
    """The graph of a network."""
    return decoded_wiring(recurrent, from_input, readout.weights, decoder.neurons, decoder.root)


def stored_readout(
    decoder: Decoder, readout: Readout, input_dt_ms: float | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays and the scalars that stand for these in any file."""
    arrays = {
        "decoder_neurons": decoder.neurons,
        "readout_weights": readout.weights,
        "readout_bias": readout.bias,
    }
    scalars = {
        "decoder_windows": decoder.windows,
        "decoder_root": decoder.root,
        "readout_kind": readout.kind,
        "text_order": readout.text_order,
        "input_dt_ms": input_dt_ms or 0.0,
    }
    if readout.classes is not None:
        arrays["classes"] = readout.classes
    return arrays, scalars


def restored_readout(stored: Mapping[str, Any]) -> tuple[Decoder, Readout]:
    """The inverse of `stored_readout`, from its arrays and scalars together."""
    root = bool(stored.get("decoder_root", True))
    return (
        Decoder(int(stored["decoder_windows"]), stored["decoder_neurons"], root),
        Readout(
            stored["readout_weights"],
            stored["readout_bias"],
            stored["readout_kind"],
            stored.get("classes"),
            bool(stored.get("text_order", root)),
        ),
    )


def restored_input_step(stored: Mapping[str, Any]) -> float | None:
    """In version 1, every network that was trained here had steps of 1 ms."""
    return float(stored.get("input_dt_ms", stored.get("decoder_root", True))) or None


def accuracy(scores: np.ndarray, classes: np.ndarray) -> float:
    """The share of stimuli whose own class has the highest score."""
    return float(np.mean(scores.argmax(axis=1) == classes))
