"""A recurrent layer with its input: all that a back end needs in order to run it."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from .checks import check_step, require, whole_numbers
from .competition import Competition
from .lif import Neurons
from .spikes import MAX_CHANNELS, Spikes
from .stdp import STDP


@dataclass(frozen=True, eq=False)
class Circuit:
    """Neurons and the synapses onto them.

    `weights` is `[post, pre]`, and its columns are the input channels followed by the neurons. Each
    stored entry is a synapse, even at a weight of 0, and synapses are numbered in the order of
    `weights.data`. An input spike arrives in its own step, and a neuron's spike in the next.
    """

    neurons: Neurons
    weights: sparse.csc_array
    competition: Competition = field(default_factory=Competition)
    dt_ms: float = 1.0

    @classmethod
    def create(
        cls,
        neurons: Neurons,
        input_weights: np.ndarray | sparse.sparray,
        recurrent_weights: np.ndarray | sparse.sparray,
        competition: Competition | None = None,
        dt_ms: float = 1.0,
    ) -> "Circuit":
        """From dense or sparse matrices of shape (neuron, input) and (neuron, neuron)."""
        count = len(neurons)
        if input_weights.shape[:-1] != (count,) or recurrent_weights.shape != (count, count):
            raise ValueError(
                f"Weights of shapes {input_weights.shape} and {recurrent_weights.shape} do not "
                f"fit {count} neurons: both are [post, pre]."
            )
        blocks = [sparse.csc_array(input_weights), sparse.csc_array(recurrent_weights)]
        weights = sparse.csc_array(sparse.hstack(blocks, format="csc"), dtype=np.float32)
        weights.sum_duplicates()
        return cls(neurons, weights, competition or Competition(), dt_ms)

    def __post_init__(self) -> None:
        shape = self.weights.shape
        if (
            getattr(self.weights, "format", None) != "csc"
            or not len(self.neurons) == shape[0] <= shape[1]
        ):
            raise ValueError(
                "weights must be a CSC array of shape (neuron, input + neuron): see Circuit.create."
            )
        self.weights.check_format()
        require("The weights", self.weights.data, np.isfinite(self.weights.data), "finite")
        if not 0 < self.n_neurons <= MAX_CHANNELS:
            raise ValueError(
                f"A circuit has 1 to {MAX_CHANNELS:,} neurons, not {self.n_neurons:,}."
            )
        if self.competition.n_competing > self.n_neurons:
            raise ValueError("More neurons compete than the circuit has.")
        check_step(self.dt_ms)

    @property
    def n_neurons(self) -> int:
        return len(self.neurons)

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[1] - self.n_neurons

    @property
    def input_weights(self) -> sparse.csc_array:
        return self.weights[:, : self.n_inputs]

    @property
    def recurrent_weights(self) -> sparse.csc_array:
        return self.weights[:, self.n_inputs :]

    @property
    def sources(self) -> np.ndarray:
        """The column of each synapse."""
        return np.repeat(np.arange(self.weights.shape[1]), np.diff(self.weights.indptr))

    @property
    def targets(self) -> np.ndarray:
        """The neuron that each synapse ends on."""
        return self.weights.indices

    def with_weights(self, values: np.ndarray) -> "Circuit":
        """The same graph with a new weight for each synapse."""
        if values.shape != (self.weights.nnz,):
            raise ValueError(f"{self.weights.nnz:,} weights are needed, not shape {values.shape}.")
        parts = (values.astype(np.float32), self.weights.indices, self.weights.indptr)
        return replace(self, weights=sparse.csc_array(parts, shape=self.weights.shape))

    def with_thresholds(self, threshold: np.ndarray) -> "Circuit":
        return replace(self, neurons=replace(self.neurons, threshold=threshold))

    def check_input(self, stimuli: Spikes) -> None:
        if stimuli.n_channels != self.n_inputs:
            raise ValueError(
                f"The stimuli have {stimuli.n_channels} channels, "
                f"but the network has {self.n_inputs} inputs."
            )

    def check_plasticity(self, plasticity: "Plasticity") -> None:
        whole_numbers("The plastic synapses' numbers", plasticity.synapses[-1:], self.weights.nnz)


@dataclass(frozen=True, eq=False)
class Plasticity:
    """Which synapses of a circuit learn, and how.

    Attributes:
        synapses: Their numbers in the circuit, in increasing order.
        rule: Their parameters, in the same order.
        normalise: After each stimulus, restore every neuron's summed plastic weight, separately
            for input and for recurrent synapses.
    """

    synapses: np.ndarray
    rule: STDP
    normalise: bool = False

    def __post_init__(self) -> None:
        synapses = whole_numbers("synapses", self.synapses, 2**32)
        object.__setattr__(self, "synapses", synapses)
        if len(synapses) != len(self.rule) or np.any(synapses[1:] <= synapses[:-1]):
            raise ValueError("Plastic synapses are listed in increasing order, one for each rule.")
