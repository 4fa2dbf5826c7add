"""The first stage: a job trains one model from one seed, and stores all that it found."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import Traces, five_layers, read_traces
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError, SilentError
from lava_rsnn.foundation.fingerprints import code_fingerprint, fingerprint, folder_fingerprint
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.storage import read_arrays, write_arrays, write_text
from lava_rsnn.models.fitting import Handover
from lava_rsnn.models.model import Model
from lava_rsnn.models.settings import Recipe
from lava_rsnn.models.training import Trained, train
from lava_rsnn.network.network import AnyNetwork, Network

from .identity import object_fingerprint

_KIND = "job outcome"
_STORED_SUFFIXES = (".h5", ".pt")


def training_code() -> str:
    """What is read or decoded reaches a job only through the dataset, which has its own hash."""
    return code_fingerprint(__name__, ("lava_rsnn.analysis.reading",))


class Progress(NamedTuple):
    """The loop that a worker is in, and how far it has come."""

    description: str
    done: int
    total: int


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a job found, apart from its network and traces.

    Attributes:
        validation_scores: Of shape (stimulus, class).
        test_scores: Likewise.
        epochs: Rows of an epoch's number and the accuracy after it, on the recorded stimuli.
        readout: Its kind.
        mechanisms: A hash of each part of the network that no learning rule changes.
        handover: For BPRSNN.
    """

    validation_scores: np.ndarray
    test_scores: np.ndarray
    epochs: np.ndarray
    readout: str
    mechanisms: dict[str, str]
    handover: Handover | None


@dataclass(frozen=True, eq=False)
class Job:
    """A model to train. Its files go to `store / key`, and a hash of them marks it done.

    Attributes:
        name: The model's name in the study.
        model: The model or control.
        identity: A hash of that model.
        seed: Its seed.
        recipe: How to train it.
        dataset: What to train it on.
        recorded: The test stimuli to keep traces of.
        store: The folder of all jobs.
        code: The `training_code` that the study was started with.
    """

    name: str
    model: Model
    identity: str
    seed: int
    recipe: Recipe
    dataset: Dataset
    recorded: np.ndarray
    store: Path
    code: str

    @cached_property
    def key(self) -> str:
        """A hash of all that the outcome depends on: model, settings, data and code."""
        data = self.dataset.settings and self.dataset.settings.model_dump(mode="json")
        inputs = self.dataset.fingerprint, data, self.recorded.tolist(), self.code
        model = self.identity, object_fingerprint(self.model.depends_on(self.recipe, self.seed))
        return f"{self.name}-{fingerprint(model, inputs)}"

    @property
    def folder(self) -> Path:
        return self.store / self.key

    @property
    def is_done(self) -> bool:
        try:
            return (self.folder / "done").read_bytes().decode() == self._contents()
        except (OSError, ValueError):
            return False

    def run(self, track: Track | None = None) -> None:
        """Train and store. Without a `track`, progress goes to the file that `progress` reads."""
        if training_code() != self.code:
            raise InputError("The worker's lava-rsnn, Python or libraries differ from the study's.")
        epochs: list[tuple[int, float]] = []
        numbers = count(1)
        with threadpool_limits(1):  # BLAS sums in another order on another number of threads.
            trained = train(
                self.model,
                self.dataset,
                self.recipe,
                self.seed,
                name=self.name,
                after_epoch=lambda network: self._note_epoch(network, next(numbers), epochs),
                track=track or self._note_progress,
            )
        if self.model.compared:
            self._store_network(trained.network)
        self._store_outcome(trained, epochs)
        write_text(self.folder / "done", self._contents())

    @cached_property
    def outcome(self) -> Outcome:
        arrays, attributes = read_arrays(self.folder / "outcome.h5", _KIND, 2)
        about = json.loads(attributes["about"]) | arrays
        return Outcome(**about | {"handover": about["handover"] and Handover(**about["handover"])})

    def traces(self, of: str = "test") -> Traces:
        """Of the `"test"` or `"validation"` stimuli; or, as `"epoch4"`, of L3 after that epoch."""
        return read_traces(self.folder / f"{of}.h5")

    def progress(self) -> Progress | None:
        """What a worker is doing with it, if one has begun."""
        try:
            return Progress(*json.loads((self.folder / "progress").read_bytes()))
        except (OSError, ValueError):
            return None

    def _contents(self) -> str:
        return folder_fingerprint(self.folder, _STORED_SUFFIXES)

    def _note_progress(self, items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
        for done, item in enumerate(items):
            write_text(self.folder / "progress", json.dumps([description, done, total]))
            yield item

    def _note_epoch(self, network: AnyNetwork, epoch: int, epochs: list[tuple[int, float]]) -> None:
        """Only epochs 1, 2, 3, 4, 6, 8, 12, 16 and so on: 1 or 3 times a power of two."""
        if 2 ** epoch.bit_length() * 3 % epoch:
            return
        dataset, backend = self.dataset, self.recipe.backend
        predicted = network.predict(dataset.spikes[self.recorded], backend)
        epochs.append((epoch, float(np.mean(predicted == dataset.classes[self.recorded]))))
        traces = network.record(dataset, self.recorded, backend)
        if traces.wiring and traces.wiring.weights.nnz:
            with suppress(SilentError):
                l3 = five_layers(traces.wiring, live=traces.live).l3
                traces.select(neurons=l3).save(self.folder / f"epoch{epoch}.h5")

    def _store_network(self, network: AnyNetwork) -> None:
        validation = self.dataset.sample(self.dataset.validation, len(self.recorded))
        for name, stimuli in ("test", self.recorded), ("validation", validation):
            traces = network.record(self.dataset, stimuli, self.recipe.backend)
            traces.save(self.folder / f"{name}.h5")
        if isinstance(network, Network):
            network.save(self.folder / "network.h5")
        elif hasattr(network.responder, "save"):
            network.responder.save(self.folder / "network")

    def _store_outcome(self, trained: Trained, epochs: list[tuple[int, float]]) -> None:
        fit, handover = trained.fit, trained.handover
        arrays = {
            "validation_scores": fit.validation_scores,
            "test_scores": fit.test_scores,
            "epochs": np.reshape(epochs, (-1, 2)),
        }
        about = {
            "readout": fit.readout.kind,
            "mechanisms": _mechanisms(trained.network),
            "handover": handover and asdict(handover),
        }
        write_arrays(self.folder / "outcome.h5", _KIND, 2, arrays, {"about": json.dumps(about)})


Jobs = dict[str, list[Job]]
"""For each model, the job of each repeat."""


def _mechanisms(network: AnyNetwork) -> dict[str, str]:
    if not isinstance(network, Network):
        return {"kind of network": network.model}
    circuit = network.circuit
    synapses = circuit.sources, circuit.targets, circuit.delay_steps
    parts = {
        "kind of network": "circuit",
        "winner-take-all": circuit.competition.n_competing,
        "refractory period": circuit.neurons.refractory_ms.tolist(),
        "graph": joblib.hash([each.astype(int) for each in synapses]),
        "time step": circuit.dt_ms,
    }
    return {name: fingerprint(value) for name, value in parts.items()}
