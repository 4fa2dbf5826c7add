"""One job trains one model from one seed, and stores the outcome under a key."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import Traces, read_traces
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.fingerprints import code_fingerprint, fingerprint
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import read_arrays, write_arrays
from lava_rsnn.models.fitting import Fit, Handover
from lava_rsnn.models.settings import Model, Recipe
from lava_rsnn.models.training import fit_input_control, train
from lava_rsnn.network.network import Network, read_network

Split = Literal["validation", "test"]

_KIND = "job outcome"


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a job found, apart from its network and traces."""

    validation_scores: np.ndarray
    test_scores: np.ndarray
    readout: str
    epoch_accuracy: np.ndarray
    handover: Handover | None


@dataclass(frozen=True, eq=False)
class Job:
    """A model to train. Its files go to `store / key`, and the last to be written marks it done.

    Attributes:
        model: The model or control.
        seed: Its seed.
        recipe: How to train it.
        dataset: What to train it on.
        recorded: The test stimuli to keep traces of.
        store: The folder of all jobs.
        code: The `code_fingerprint` that the study was started with.
    """

    model: Model
    seed: int
    recipe: Recipe
    dataset: Dataset
    recorded: np.ndarray
    store: Path
    code: str

    @cached_property
    def key(self) -> str:
        """A hash of all that the outcome depends on: settings, data and code."""
        data = self.dataset.settings and self.dataset.settings.model_dump(mode="json")
        seed = None if self.model == "input" else self.seed
        inputs = self.dataset.fingerprint, data, self.recorded.tolist(), self.code
        return f"{self.model}-{fingerprint(seed, self.recipe.affecting(self.model), inputs)}"

    @property
    def folder(self) -> Path:
        return self.store / self.key

    @property
    def is_done(self) -> bool:
        needed = ["outcome.h5"] + ["network.h5", "traces.h5"] * (self.model != "input")
        return all((self.folder / name).is_file() for name in needed)

    def run(self, track: Track = untracked) -> None:
        if code_fingerprint("lava_rsnn.study.jobs") != self.code:
            raise InputError("The worker's lava-rsnn, Python or libraries differ from the study's.")
        # BLAS sums in another order on another number of threads.
        with threadpool_limits(1):
            if self.model == "input":
                self._finish(fit_input_control(self.dataset, self.recipe), [], None)
                return
            accuracies: list[float] = []
            trained = train(
                self.model,
                self.dataset,
                self.recipe,
                self.seed,
                after_epoch=lambda network: self._note_epoch(network, accuracies),
                track=track,
            )
        trained.network.save(self.folder / "network.h5")
        self._record(trained.network).save(self.folder / "traces.h5")
        self._finish(trained.fit, accuracies, trained.handover)

    @cached_property
    def outcome(self) -> Outcome:
        arrays, attributes = read_arrays(self.folder / "outcome.h5", _KIND, 1)
        readout = attributes.pop("readout")
        return Outcome(
            **arrays, readout=readout, handover=Handover(**attributes) if attributes else None
        )

    def correct(self, split: Split) -> np.ndarray:
        """Whether the readout is right about each stimulus of the split."""
        scores = getattr(self.outcome, f"{split}_scores")
        return scores.argmax(axis=1) == self.dataset.classes[getattr(self.dataset, split)]

    def network(self) -> Network:
        return read_network(self.folder / "network.h5")

    def traces(self) -> Traces:
        return read_traces(self.folder / "traces.h5")

    def bottleneck_after(self, epoch: int) -> Traces:
        """BPRSNN's L3, as it was after an epoch. The first is 1."""
        return read_traces(self.folder / f"epoch{epoch}.h5")

    def _record(self, network: Network) -> Traces:
        return network.record(self.dataset, self.recorded, self.recipe.backend)

    def _note_epoch(self, network: Network, accuracies: list[float]) -> None:
        test = self.dataset.test
        states = network.states(self.dataset.spikes[test], self.recipe.backend)
        accuracies.append(network.readout.accuracy(states, self.dataset.classes[test]))
        bottleneck = self._record(network).select(neurons=network.layers().l3)
        bottleneck.save(self.folder / f"epoch{len(accuracies)}.h5")

    def _finish(self, fit: Fit, accuracies: list[float], handover: Handover | None) -> None:
        arrays = {
            "validation_scores": fit.validation_scores,
            "test_scores": fit.test_scores,
            "epoch_accuracy": np.array(accuracies),
        }
        attributes = {"readout": fit.readout.kind} | (asdict(handover) if handover else {})
        write_arrays(self.folder / "outcome.h5", _KIND, 1, arrays, attributes)
