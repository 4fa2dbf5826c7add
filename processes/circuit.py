"""A recurrent layer with its input: all that a back end needs in order to run it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from .checks import check_step, one_each, per_synapse, require, whole_numbers
from .competition import Competition
from .lif import Neurons
from .spikes import MAX_CHANNELS, Spikes
from .stdp import STDP

MAX_DELAY_STEPS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Circuit:
    """Neurons and the synapses onto them.

    `weights` is `[post, pre]`, and its columns are the input channels followed by the neurons. Each
    stored entry is a synapse, even at a weight of 0, and synapses are numbered in the order of
    `weights.data`. An input spike arrives in its own step, and a neuron's spike in the next,
    or later by the synapse's entry in `delays_ms`, which is rounded to whole steps.
    """

    neurons: Neurons
    weights: sparse.csc_array
    competition: Competition = field(default_factory=Competition)
    dt_ms: float = 1.0
    delays_ms: np.ndarray | None = None

    @classmethod
    def create(
        cls,
        neurons: Neurons,
        input_weights: np.ndarray | sparse.sparray,
        recurrent_weights: np.ndarray | sparse.sparray,
        competition: Competition | None = None,
        dt_ms: float = 1.0,
        *,
        input_delays_ms: Any = 0.0,
        recurrent_delays_ms: Any = 0.0,
    ) -> "Circuit":
        """A circuit from weight matrices, dense or sparse. Their entries of 0 are no synapses.

        Args:
            neurons: The population.
            input_weights: Of shape (neuron, input).
            recurrent_weights: Of shape (neuron, neuron), `[post, pre]`.
            competition: Groups in which only one neuron fires at a time.
            dt_ms: The length of a step.
            input_delays_ms: A scalar, a matrix like the weights, or one row or column of it.
            recurrent_delays_ms: Likewise.

        Examples:
            >>> weights = np.ones((3, 2)), np.zeros((3, 3))
            >>> Circuit.create(Neurons.create(3), *weights, input_delays_ms=[[0, 5]])
            Circuit(2 inputs, 3 neurons, 6 synapses, steps of 1 ms, delays to 5 ms)
        """
        count = len(neurons)
        if input_weights.shape[:-1] != (count,) or recurrent_weights.shape != (count, count):
            raise ValueError(
                f"Weights of shapes {input_weights.shape} and {recurrent_weights.shape} do not "
                f"fit {count} neurons: both are [post, pre]."
            )
        blocks = [sparse.csc_array(input_weights), sparse.csc_array(recurrent_weights)]
        weights = sparse.csc_array(sparse.hstack(blocks, format="csc"), dtype=np.float32)
        weights.sum_duplicates()
        n_inputs = input_weights.shape[1]
        delays_ms = np.append(
            per_synapse("input_delays_ms", input_delays_ms, weights[:, :n_inputs]),
            per_synapse("recurrent_delays_ms", recurrent_delays_ms, weights[:, n_inputs:]),
        )
        return cls(neurons, weights, competition or Competition(), dt_ms, delays_ms)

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
        if self.delays_ms is not None:
            delays_ms = one_each("delays_ms", self.delays_ms, self.weights.nnz)
            valid = (delays_ms >= 0) & (delays_ms <= MAX_DELAY_STEPS * self.dt_ms)
            require("delays_ms", delays_ms, valid, f"from 0 to {MAX_DELAY_STEPS:,} steps")
            object.__setattr__(self, "delays_ms", delays_ms if delays_ms.any() else None)

    def __repr__(self) -> str:
        delays = "" if self.delays_ms is None else f", delays to {self.delays_ms.max():g} ms"
        return (
            f"Circuit({self.n_inputs} inputs, {self.n_neurons} neurons, "
            f"{self.weights.nnz} synapses, steps of {self.dt_ms:g} ms{delays})"
        )

    @property
    def n_neurons(self) -> int:
        return len(self.neurons)

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[1] - self.n_neurons

    @property
    def input_weights(self) -> sparse.csc_array:
        """Of shape (neuron, input)."""
        return self.weights[:, : self.n_inputs]

    @property
    def recurrent_weights(self) -> sparse.csc_array:
        """Of shape (neuron, neuron), `[post, pre]`."""
        return self.weights[:, self.n_inputs :]

    @property
    def sources(self) -> np.ndarray:
        """The column of each synapse."""
        return np.repeat(np.arange(self.weights.shape[1]), np.diff(self.weights.indptr))

    @property
    def targets(self) -> np.ndarray:
        """The neuron that each synapse ends on."""
        return self.weights.indices

    @property
    def delay_steps(self) -> np.ndarray:
        """The delay of each synapse, in whole steps."""
        if self.delays_ms is None:
            return np.zeros(self.weights.nnz, np.int16)
        return np.rint(self.delays_ms / self.dt_ms).astype(np.int16)

    def with_weights(self, values: np.ndarray) -> "Circuit":
        """The same graph with a new weight for each synapse."""
        if values.shape != (self.weights.nnz,):
            raise ValueError(f"{self.weights.nnz:,} weights are needed, not shape {values.shape}.")
        parts = (values.astype(np.float32), self.weights.indices, self.weights.indptr)
        return replace(self, weights=sparse.csc_array(parts, shape=self.weights.shape))

    def with_thresholds(self, threshold: np.ndarray) -> "Circuit":
        """The same synapses, with a new threshold for each neuron."""
        return replace(self, neurons=replace(self.neurons, threshold=threshold))

    def as_input(self, stimuli: Spikes) -> Spikes:
        """The stimuli on this circuit's grid of steps, if they have its channels."""
        if stimuli.n_channels != self.n_inputs:
            raise ValueError(
                f"The stimuli have {stimuli.n_channels} channels, "
                f"but the network has {self.n_inputs} inputs."
            )
        return stimuli.rebinned(self.dt_ms)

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

    def __repr__(self) -> str:
        normalised = ", normalised" if self.normalise else ""
        return f"Plasticity({len(self.synapses)} synapses, {self.rule.pairing} pairing{normalised})"

    def __post_init__(self) -> None:
        synapses = whole_numbers("synapses", self.synapses, 2**32)
        object.__setattr__(self, "synapses", synapses)
        if len(synapses) != len(self.rule) or np.any(synapses[1:] <= synapses[:-1]):
            raise ValueError("Plastic synapses are listed in increasing order, one for each rule.")
