"""A network's graph, as the analysis needs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_NEURONS, check_limit

from .rasters import as_array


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
        shape = tuple(np.shape(self.weights))
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(f"Recurrent weights must be a square matrix, not of shape {shape}.")
        check_limit("neurons", shape[0], MAX_NEURONS)
        object.__setattr__(self, "weights", sparse.csr_array(_matrix(self.weights)))
        self.weights.check_format()
        if not np.isfinite(self.weights.data).all():
            raise InputError("The recurrent weights hold NaN or infinity.")
        for name in ("encoding", "decoding"):
            object.__setattr__(self, name, self._per_neuron(name, getattr(self, name)))

    @classmethod
    def from_weights(
        cls, weights: Any, input_weights: Any = None, readout_weights: Any = None
    ) -> "Wiring":
        """From `[post, pre]` matrices or tensors: a strength is the sum of the weights' sizes."""
        recurrent = cls(weights)
        return cls(
            recurrent.weights,
            strengths(input_weights, recurrent.n_neurons, neuron_axis=0),
            strengths(readout_weights, recurrent.n_neurons, neuron_axis=1),
        )

    @property
    def n_neurons(self) -> int:
        return int(self.weights.shape[0])

    def _per_neuron(self, name: str, values: Any) -> np.ndarray | None:
        if values is None:
            return None
        values = _matrix(values)
        if values.shape != (self.n_neurons,) or not np.isfinite(values).all():
            raise InputError(
                f"The {name} strengths must be {self.n_neurons} finite numbers, one per neuron; "
                f"their shape is {values.shape}."
            )
        return values


def strengths(weights: Any, n_neurons: int, neuron_axis: int) -> np.ndarray | None:
    """The summed size of each neuron's weights, in a matrix with neurons along `neuron_axis`."""
    if weights is None:
        return None
    sizes = abs(_matrix(weights))
    if sizes.shape == (n_neurons,):
        return np.asarray(sizes)
    if sizes.ndim != 2 or sizes.shape[neuron_axis] != n_neurons:
        needed = (f"({n_neurons}, inputs)", f"(outputs, {n_neurons})")[neuron_axis]
        raise InputError(f"Weights are [post, pre], so these must be {needed}, not {sizes.shape}.")
    return np.asarray(sizes.sum(axis=1 - neuron_axis)).ravel()


def _matrix(weights: Any) -> Any:
    return (weights if sparse.issparse(weights) else as_array(weights)).astype(np.float64)
