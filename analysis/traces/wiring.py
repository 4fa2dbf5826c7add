"""A network's graph, as the analysis needs it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_NEURONS, check_limit

from .rasters import as_array

NEGLIGIBLE = 1e-12  # Of the largest weight onto a neuron: anything less is no synapse.


@dataclass(frozen=True, eq=False, repr=False)
class Wiring:
    """Recurrent weights, and how strongly each neuron is tied to the input and the readout.

    Attributes:
        weights: `[post, pre]`. Any square matrix is accepted, and kept in CSR form.
        encoding: The strength of each neuron's input, or `None` if unknown.
        decoding: The strength of each neuron's readout, or `None` if unknown.
        live: Which neurons ever fire, or `None` if unknown.
    """

    weights: sparse.csr_array
    encoding: np.ndarray | None = None
    decoding: np.ndarray | None = None
    live: np.ndarray | None = None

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
        """From `[post, pre]` matrices or tensors, or from one strength for each neuron.

        Args:
            weights: Of shape (neuron, neuron).
            input_weights: Of shape (neuron, input). A neuron's strength is their summed size, over
                the mean size of its recurrent inputs, so it does not change with its threshold.
            readout_weights: Of shape (output, neuron). A neuron's strength is their summed size.

        Examples:
            >>> Wiring.from_weights([[0, 2], [4, 0]], [[1, 1], [1, 1]]).encoding
            array([1. , 0.5])
        """
        return cls(weights).with_ends(input_weights, readout_weights)

    def with_ends(self, input_weights: Any = None, readout_weights: Any = None) -> "Wiring":
        """With the strengths that `from_weights` finds in those of these that are given."""
        encoding = _summed_sizes(input_weights, self.n_neurons, neuron_axis=0)
        if encoding is not None and np.ndim(input_weights) == 2:
            sizes = abs(self.weights)
            typical = sizes.sum(axis=1) / np.maximum((sizes > 0).sum(axis=1), 1)
            # A neuron that receives nothing but the input is tied to it as strongly as any.
            relative = encoding / np.where(typical > 0, typical, np.inf)
            encoding = np.where((typical == 0) & (encoding > 0), relative.max() or 1, relative)
        decoding = _summed_sizes(readout_weights, self.n_neurons, neuron_axis=1)
        return replace(
            self,
            encoding=self.encoding if encoding is None else encoding,
            decoding=self.decoding if decoding is None else decoding,
        )

    def strengths(self) -> sparse.csr_array:
        """Each synapse's weight over the mean size of its target's inputs of the same sign.

        This is the same whether or not thresholds are folded into the weights, and it favours no
        projection for having large ones. Autapses lie on no path, and are left out.
        """
        synapses = self.weights.tocoo()
        synapses.sum_duplicates()
        (target, source), sizes = (synapses.row, synapses.col), np.abs(synapses.data)
        largest = np.zeros(self.n_neurons)
        np.maximum.at(largest, target, sizes)
        kept = (target != source) & (sizes > NEGLIGIBLE * largest[target])
        target, source, weight = target[kept], source[kept], synapses.data[kept]
        pool = 2 * target + (weight > 0)
        mean = np.bincount(pool, np.abs(weight))[pool] / np.bincount(pool)[pool]
        return sparse.csr_array((weight / mean, (target, source)), shape=self.weights.shape)

    def __repr__(self) -> str:
        return f"Wiring({self.n_neurons} neurons, {self.weights.nnz} synapses)"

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


def _summed_sizes(weights: Any, n_neurons: int, neuron_axis: int) -> np.ndarray | None:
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
