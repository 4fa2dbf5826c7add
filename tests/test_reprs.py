"""Whatever a user is handed prints in a few lines, however large it is."""

import inspect
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

import lava_rsnn
from lava_rsnn import analysis, processes
from lava_rsnn.foundation.reprs import short_repr

LONGEST = 400


def within(value):
    """The value, and all that its fields and items hold."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    if isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from within(each)


def test_every_public_record_prints_briefly(lava, patterns, pattern_dataset, small_recipe):
    recipe, seen = lava_rsnn.Recipe().changed(small_recipe), []

    def model(task):
        seen.extend([task, lava_rsnn.MODELS["hrsnn"].fit(task)])
        return seen[-1]

    trained = lava_rsnn.train(model, pattern_dataset, recipe)
    network = trained.network
    fit = lava_rsnn.export_loihi(network, pattern_dataset, check=0)
    shown = replace(network.record(patterns), stimulus_ids=np.arange(90) % 45)
    sources = [shown.crop(start, start + 40) for start in (0, 5, 15, 20)]
    states = analysis.population_states(shown)
    seen += [
        trained,
        fit,
        fit.network.processes(),
        lava_rsnn.on_chip_stdp(np.full((30, 30), 0.5)),
        lava_rsnn.nir_populations(lava_rsnn.to_nir(network)),
        lava_rsnn.ExternalNetwork("mine", network.circuit, network.decoder, network.readout),
        lava_rsnn.read_results(Path(__file__).parent / "fixtures/results_v1.json"),
        lava_rsnn.read_study(changes=small_recipe),
        lava_rsnn.BackpropModel(network),
        lava_rsnn.TorchModel(model),
        pattern_dataset,
        analysis.compare(sources, groups=list("aabb"), permutations=19, slide_ms=40),
        analysis.describe(patterns),
        analysis.read_contents([states], analysis.ReadOptions(labels=patterns.labels)),
        analysis.ReadOptions(labels=patterns.labels),
        analysis.cross_validated_ridge(states, np.eye(3)[np.arange(90) % 3]),
    ]
    ours = [each for each in within(seen) if type(each).__module__.startswith("lava_rsnn")]
    texts = {type(each): repr(each) for each in sorted(ours, key=lambda each: len(repr(each)))}
    assert not [text for text in texts.values() if len(text) > LONGEST or " at 0x" in text]

    public = [getattr(p, name) for p in (lava_rsnn, analysis, processes) for name in p.__all__]
    assert not {each for each in public if inspect.isclass(each) and is_dataclass(each)} - {*texts}


def test_a_short_repr_sums_up_what_is_large_and_leaves_out_what_is_absent():
    @dataclass
    class Record:
        rate: float
        same: np.ndarray
        spread: np.ndarray
        empty: np.ndarray
        weights: sparse.csr_array
        names: list
        absent: None = None
        hidden: int = field(default=1, repr=False)

        __repr__ = short_repr

    arrays = np.ones(500), np.arange(6.0).reshape(2, 3), np.empty(0), sparse.csr_array(np.eye(9))
    assert repr(Record(1 / 3, *arrays, list("abcdefghijk"))) == (
        "Record(rate=0.333, same=<500 of 1>, spread=<2×3 from 0 to 5>, empty=<0>, "
        "weights=<9×9 sparse>, names=<11 items>)"
    )


def test_settings_print_only_what_was_changed():
    changes = {"network.neurons": 123, "stdp.tau_plus_ms.cv": 0.123}
    assert repr(lava_rsnn.Recipe()) == "Recipe()"
    assert repr(lava_rsnn.Recipe().changed(changes)) == (
        "Recipe(network.neurons=123, stdp.tau_plus_ms.cv=0.123)"
    )
