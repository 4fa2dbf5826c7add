"""A circuit and a batch of stimuli as one Lava process, which meets one barrier a batch."""

import pickle
import tempfile
from collections.abc import Callable
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from lava.magma.core.decorator import tag
from lava.magma.core.process.process import ProcessServer
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2SimCfg

from ...circuit import Circuit, Plasticity
from ...engines.cpu import learn, simulate
from ...engines.cuda import learn_on_gpu, simulate_on_gpu
from ...homeostasis import Homeostasis
from ...spikes import Spikes
from ..patches.discovery import model_of
from ..patches.supervision import follow_parent
from .base import Process, ProcessModel


class BatchNetwork(Process):
    """A circuit that is shown all its stimuli, each from rest, in every one of Lava's steps.

    So `RunSteps(1)` does what `simulate` does, or `learn` if anything is plastic, and `RunSteps(3)`
    trains for three epochs. `select_tag="cuda"` in the run configuration moves the work to a GPU.

    Args:
        circuit: The network.
        stimuli: Its input.
        plasticity: Which of its synapses learn. By default, none.
        homeostasis: How its thresholds move after each stimulus.
        name: As for any Lava process.
        log_config: As for any Lava process.
    """

    def __init__(
        self,
        circuit: Circuit,
        stimuli: Spikes,
        *,
        plasticity: Plasticity | None = None,
        homeostasis: Homeostasis | None = None,
        name: str | None = None,
        log_config: Any = None,
    ) -> None:
        self._circuit, self._stimuli, self._rules = circuit, stimuli, (plasticity, homeostasis)
        # An empty pass checks the arguments, and loads the kernels once for all later forks.
        _present(simulate, learn, circuit, stimuli[:0], self._rules)
        self._outcome_file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        super().__init__(name=name, log_config=log_config)
        self._log_handler = self.log.handlers[-1]  # Lava adds one to the root logger each time.

    def result(self) -> tuple[Circuit, Spikes]:
        """The circuit after the last pass, and the spikes that it fired in that pass."""
        self.check_not_running("reading the result")
        with self._outcome("rb") as file:
            if not file.peek(1):
                raise RuntimeError("There is a result only once a run has finished.")
            learned, responses = pickle.load(file)
        return learned or self._circuit, responses

    def run_once(self, select_tag: str = "floating_pt") -> tuple[Circuit, Spikes]:
        """Make one pass, stop, and return the result. Lava keeps nothing of this process."""
        try:
            self.run(RunSteps(1), Loihi2SimCfg(select_tag=select_tag))
            return self.result()
        finally:
            self.stop()
            self._outcome_file.close()
            self.log.removeHandler(self._log_handler)
            ProcessServer().processes.remove(self)

    def _outcome(self, mode: str) -> Any:
        """The nameless file through which the model hands back a result, from its start."""
        self._outcome_file.seek(0)
        return open(self._outcome_file.fileno(), mode, closefd=False)


def _present(
    simulate: Callable, learn: Callable, circuit: Circuit, stimuli: Spikes, rules: tuple
) -> tuple[Circuit | None, Spikes]:
    """One pass: the new circuit, unless nothing learns, and the response."""
    return learn(circuit, stimuli, *rules) if any(rules) else (None, simulate(circuit, stimuli))


class _BatchModel(ProcessModel):
    _learned: Circuit | None = None

    def run_spk(self) -> None:
        batch = self.process
        outcome = self.present(self._learned or batch._circuit, batch._stimuli, batch._rules)
        self._learned = outcome[0]
        with batch._outcome("wb") as file:
            pickle.dump(outcome, file, pickle.HIGHEST_PROTOCOL)


@model_of(BatchNetwork)
@tag("floating_pt")
class BatchNetworkModel(_BatchModel):
    def present(self, *job: Any) -> tuple[Circuit | None, Spikes]:
        return _present(simulate, learn, *job)


@model_of(BatchNetwork)
@tag("cuda")
class CudaBatchNetworkModel(_BatchModel):
    """CUDA cannot be used in a fork of a process that has used it, so a new interpreter does."""

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        self._interpreter = ProcessPoolExecutor(1, initializer=follow_parent)

    def present(self, *job: Any) -> tuple[Circuit | None, Spikes]:
        return self._interpreter.submit(_present, simulate_on_gpu, learn_on_gpu, *job).result()

    def join(self) -> None:
        self._interpreter.shutdown()
        super().join()
