"""A network's graph, as the analysis needs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .errors import InputError


@dataclass(frozen=True, eq=False)
class Wiring:
    """Recurrent weights, and how strongly each neuron is tied to the input and the readout.

    Attributes:
        weights: `[post, pre]`. Any square matrix is accepted, and kept in CSR form.
        encoding: The strength of each neuron's input, or `None` if unknown.
        decoding: The strength of each neuron's readout, or `None` if unknown.
    """

    weights: sparse.csr_array
    encoding: np.ndarray | None = None
    decoding: np.ndarray | None = None

    def __post_init__(self) -> None:
        shape = np.shape(self.weights)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(f"Recurrent weights must be a square matrix, not of shape {shape}.")
        object.__setattr__(self, "weights", sparse.csr_array(self.weights, dtype=np.float64))
        if not np.isfinite(self.weights.data).all():
            raise InputError("The recurrent weights hold NaN or infinity.")
        for name in ("encoding", "decoding"):
            object.__setattr__(self, name, self._per_neuron(name, getattr(self, name)))

    @property
    def n_neurons(self) -> int:
        return int(self.weights.shape[0])

    def _per_neuron(self, name: str, strengths: Any) -> np.ndarray | None:
        if strengths is None:
            return None
        strengths = np.asarray(strengths, dtype=np.float64)
        if strengths.shape != (self.n_neurons,) or not np.isfinite(strengths).all():
            raise InputError(
                f"The {name} strengths must be {self.n_neurons} finite numbers, one per neuron; "
                f"their shape is {strengths.shape}."
            )
        return strengths
