"""The models and controls that a study can name."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Spikes

from .backprop import BackpropModel
from .model import Model, Task, as_model
from .settings import Recipe
from .stdp import STDPModel
from .torch_model import TorchModel


@dataclass
class _Unchanged:
    n_inputs: int
    n_neurons: int
    dt_ms: float

    def respond(self, stimuli: Spikes) -> Spikes:
        return stimuli


class InputControl(Model):
    """No network: the same decoder and readout on the stimuli themselves."""

    learning, cost, compared = "control: no network", 0.0, False

    def fit(self, task: Task) -> _Unchanged:
        return _Unchanged(task.n_inputs, task.n_inputs, task.stimuli.dt_ms or 1)

    def depends_on(self, recipe: Recipe, seed: int) -> Any:
        return recipe.readout.model_dump()


def _stock_slayer(task: Task) -> Any:
    from .slayer import StockSlayer  # torch takes seconds to import.

    return StockSlayer(task)


_SLAYER_SETTINGS = {
    "network.dt_ms": 10,
    "network.tau_membrane_ms": 50,
    "network.tau_synapse_ms": 8,
    "backprop.rate_penalty": 0.003,
    "backprop.epochs": 16,  # For time alone: an epoch takes seconds.
}
MODELS: Mapping[str, Model] = MappingProxyType(
    {
        "hrsnn": STDPModel("heterogeneous", "HRSNN", "heterogeneous STDP"),
        "mrsnn": STDPModel("homogeneous", "MRSNN", "homogeneous STDP"),
        "bprsnn": BackpropModel(title="BPRSNN"),
        "frozen": STDPModel("frozen", learning="control: no STDP"),
        "input": InputControl(),
        "slayer": TorchModel(
            _stock_slayer, 0.003, _SLAYER_SETTINGS, "SLAYER", "backpropagation, stock blocks"
        ),
    }
)
"""By name, in the order of a report. All but the last are in the default study."""


def model_of(given: Any) -> Model:
    """A built-in model by its name, or the user's own."""
    if not isinstance(given, str):
        return as_model(given)
    if given not in MODELS:
        raise InputError(f"A model is one of {', '.join(MODELS)}, or your own, not {given!r}.")
    return MODELS[given]
