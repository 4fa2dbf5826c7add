"""Where a network runs. Each back end is a module here with the same three functions."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, Protocol, cast

if TYPE_CHECKING:
    from lava_rsnn.processes import Circuit, Homeostasis, Plasticity, Spikes

BackendName = Literal["cpu", "lava", "cuda"]


class Backend(Protocol):
    """`simulate` and `learn` behave as those of `lava_rsnn.processes` do."""

    def check_available(self) -> None:
        """Raise `InputError`, with the remedy, if this machine lacks what the back end needs."""

    def simulate(self, circuit: "Circuit", stimuli: "Spikes") -> "Spikes": ...

    def learn(
        self,
        circuit: "Circuit",
        stimuli: "Spikes",
        plasticity: "Plasticity | None" = None,
        homeostasis: "Homeostasis | None" = None,
    ) -> "tuple[Circuit, Spikes]": ...


def load_backend(name: BackendName) -> Backend:
    """The back end of that name, once it is known to work here."""
    backend = cast(Backend, import_module(f".{name}", __name__))
    backend.check_available()
    return backend
