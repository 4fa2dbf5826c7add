"""Everything that decides how a network is built and trained."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, model_validator

from lava_rsnn.foundation.options import Section
from lava_rsnn.processes import MAX_DELAY_STEPS

from .distribution import Distribution

MAX_NEURONS = 20_000
Delays = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1, max_length=64)]


class Currents(Section):
    """The mean current that each projection starts by driving, in units of the threshold."""

    input: float = Field(default=2.0, gt=0)
    e_to_e: float = Field(default=0.05, gt=0)
    e_to_i: float = Field(default=1.0, gt=0)
    i_to_e: float = Field(default=-0.084, lt=0)
    i_to_i: float = Field(default=-0.3, lt=0)
    lateral: float = Field(default=-3.0, le=0)


class NetworkSettings(Section):
    """The neurons and their graph, which all models of a repeat share."""

    neurons: int = Field(default=500, ge=20, le=MAX_NEURONS)
    """The size of the recurrent layer."""
    dt_ms: float | None = Field(default=None, ge=0.01, le=100)
    """The time step. By default 4, or 2 or 1 where a mean stimulus would have under 40 steps."""
    excitatory_share: float = Field(default=0.8, ge=0.1, le=0.95)
    """The share of neurons that are excitatory. Only those receive the input."""
    tau_membrane_ms: Distribution = Distribution(mean=15, cv=0.22)
    """The membrane's time constant."""
    tau_synapse_ms: Distribution = Distribution(mean=16, cv=0.22)
    """The time constant of a neuron's synaptic current."""
    threshold: Distribution = Distribution(mean=1, cv=0.1)
    """The threshold before homeostasis. Rest and reset are 0."""
    refractory_ms: float = Field(default=0.0, ge=0)
    """How long a neuron stays at its reset after a spike. Loihi and NIR need 0."""
    input_share: float = Field(default=0.21, gt=0, le=1)
    """The share of input channels that an excitatory neuron receives."""
    recurrent_share: float = Field(default=0.1, gt=0, le=1)
    """The share of each population that a neuron receives synapses from."""
    input_delays_ms: Delays | None = None
    """Each input synapse has one of these delays. By default five, from 0 to delay_span."""
    delay_span: float = Field(default=0.2, ge=0, le=1)
    """The longest of those five, as a share of a mean stimulus, and at most 60 steps."""
    recurrent_delays_ms: Delays = (0.0,)
    """Each recurrent synapse has one of these, but for those of lateral inhibition."""
    reach: float = Field(default=0.19, ge=0)
    """Above 0, wiring depends on distance, and this is its range as a share of the sensor."""
    currents: Currents = Currents()
    """The mean current of each projection at the start, in thresholds."""
    initial_weight: float = Field(default=0.11, gt=0, le=0.5)
    """The mean weight at the start, as a share of the upper bound."""
    group_size: int = Field(default=22, ge=1)
    """Excitatory neurons inhibit one another in groups of this size. 1 turns that off."""
    winner_take_all: bool = False
    """Let only one neuron of a group fire at a time. BPRSNN, Loihi and NIR cannot."""
    target_rate_hz: float = Field(default=19.0, gt=0)
    """The rate that threshold homeostasis steers to."""
    homeostasis_speed: float = Field(default=0.01, ge=0, le=1)
    """How far a threshold moves after each stimulus. 0 turns homeostasis off."""
    narrow: bool = False
    """Send the input to one half of the excitatory neurons, and read out the other half."""
    relay_gain: float = Field(default=20.0, gt=0)
    """In a narrow network, how much stronger the synapses from the first half to the second are."""

    @model_validator(mode="after")
    def _check_delays(self) -> "NetworkSettings":
        longest_ms = max([*(self.input_delays_ms or ()), *self.recurrent_delays_ms])
        if longest_ms > MAX_DELAY_STEPS * (self.dt_ms or 1):
            raise ValueError(f"A delay is at most {MAX_DELAY_STEPS:,} steps of 'network.dt_ms'.")
        return self

    def for_stimuli(self, duration_ms: float) -> "NetworkSettings":
        """With the step and the input delays settled, for stimuli of this mean duration."""
        dt_ms = self.dt_ms or next((dt for dt in (4.0, 2.0) if duration_ms >= 40 * dt), 1.0)
        spacing_ms = dt_ms * min(round(self.delay_span * duration_ms / dt_ms / 4), 15)
        delays_ms = self.input_delays_ms or tuple(spacing_ms * k for k in range(5))
        return self.model_copy(update={"dt_ms": dt_ms, "input_delays_ms": delays_ms})

    @property
    def step_ms(self) -> float:
        """`dt_ms`, once it is settled."""
        assert self.dt_ms
        return self.dt_ms


class HeterogeneitySettings(Section):
    """Switches over all the distributions at once."""

    kind: Literal["both", "neurons", "synapses", "none"] = "both"
    """Which parameters are drawn. The others take their means."""
    amount: float = Field(default=1.0, ge=0, le=10)
    """A factor on every coefficient of variation."""

    def spread(self, of: Literal["neurons", "synapses"]) -> float:
        return self.amount if self.kind in ("both", of) else 0.0


class STDPSettings(Section):
    """The rule of HRSNN, whose means are the rule of MRSNN."""

    tau_plus_ms: Distribution = Distribution(mean=12, cv=0.8)
    """The time constant of potentiation."""
    tau_minus_ms: Distribution = Distribution(mean=8, cv=0.8)
    """The time constant of depression."""
    eta_plus: Distribution = Distribution(mean=0.0033, cv=0.8)
    """The rate of potentiation. Draws are capped at 1."""
    eta_minus: Distribution = Distribution(mean=0.0006, cv=0.8)
    """The rate of depression. Draws are capped at 1."""
    pairing: Literal["nearest", "all"] = "nearest"
    """Whether a spike pairs with its partner's nearest spike, or with all of them."""
    recurrent: bool = True
    """Whether excitatory-to-excitatory synapses learn, as input synapses do."""
    normalise: bool = True
    """Restore each neuron's summed weight after every stimulus."""
    warm_up: int = Field(default=200, ge=0)
    """Presentations with homeostasis alone, before learning."""
    presentations: int = Field(default=1500, ge=0)
    """Presentations with STDP."""
    settle: int = Field(default=300, ge=0)
    """Presentations with homeostasis alone, after learning."""

    @model_validator(mode="after")
    def _check_rates(self) -> "STDPSettings":
        if max(self.eta_plus.mean, self.eta_minus.mean) > 1:
            raise ValueError("The means of 'stdp.eta_plus' and 'stdp.eta_minus' cannot exceed 1.")
        return self


class BackpropSettings(Section):
    """The training of BPRSNN."""

    epochs: int = Field(default=60, ge=1)
    """The most passes over the training set."""
    patience: int = Field(default=4, ge=0)
    """Stop after this many passes without a better validation loss. 0 makes them all."""
    batch_size: int = Field(default=32, ge=1)
    """Stimuli for each step of Adam."""
    learning_rate: float = Field(default=0.1, gt=0)
    """Adam's step, as a share of a projection's mean starting weight."""
    readout_learning_rate: float = Field(default=0.003, gt=0)
    """Adam's step for the linear layer that gives the loss."""
    surrogate_width: float = Field(default=0.69, gt=0)
    """The width of SLAYER's surrogate gradient, in thresholds."""
    surrogate_scale: float = Field(default=0.3, gt=0)
    """The area under the surrogate gradient."""
    recurrent_gradient: float = Field(default=1.0, ge=0, le=1)
    """A factor on the gradient that returns through recurrent synapses."""
    learn_time_constants: bool = False
    """Also train each neuron's two time constants."""
    rate_penalty: float = Field(default=0.027, ge=0)
    """The weight in the loss of each neuron's squared relative distance from the target rate."""
    dropout: float = Field(default=0.19, ge=0, lt=1)
    """The share of the state that is dropped before the linear layer."""


class ReadoutSettings(Section):
    """The decoder and the linear classifier."""

    windows: int = Field(default=1, ge=1, le=100)
    """Spikes are counted in this many equal parts of a stimulus. 1 is the counts decoder."""


class Recipe(Section):
    """The settings of a network and its training: all that `train` needs but a dataset and a seed.

    Its repr shows what differs from the defaults, and `print` shows everything.

    Examples:
        >>> Recipe().changed({"network.neurons": 123})
        Recipe(network.neurons=123)
    """

    backend: Literal["cpu", "lava", "cuda"] = "cpu"
    """Where networks run: cpu, lava or cuda."""
    network: NetworkSettings = NetworkSettings()
    heterogeneity: HeterogeneitySettings = HeterogeneitySettings()
    stdp: STDPSettings = STDPSettings()
    backprop: BackpropSettings = BackpropSettings()
    readout: ReadoutSettings = ReadoutSettings()
    custom: dict[str, Any] = Field(default_factory=dict)
    """Settings of your own models, which find them in `task.recipe.custom`."""
