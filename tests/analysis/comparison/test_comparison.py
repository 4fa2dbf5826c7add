from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import (
    InputError,
    Traces,
    Wiring,
    compare,
    cross_barcode,
    five_layers,
    rtd,
    van_rossum_distances,
)

N = 48
LABELS = np.arange(N) % 4
STIMULI = 3 * np.eye(4)[LABELS] + 0.4 * np.random.default_rng(0).normal(size=(N, 4))
QUICK = {"permutations": 0, "subsamples": 0}


def network(seed, stimuli=STIMULI, n_neurons=30, **fields):
    """Each neuron fires once, at a time set by a random projection of the stimulus."""
    tuning = np.random.default_rng(seed).normal(size=(4, n_neurons))
    time_ms = (50 + 5 * stimuli @ tuning).clip(0, 100)
    trial, neuron = np.indices(time_ms.shape).reshape(2, -1)
    shape = {"n_trials": len(stimuli), "n_neurons": n_neurons, "duration_ms": 100}
    return Traces.from_events(trial, neuron, time_ms.ravel(), **shape, **fields)


def wired(seed):
    rng = np.random.default_rng(seed)
    return network(seed, wiring=Wiring(rng.random((30, 30)), rng.random(30), rng.random(30)))


def rtd_of(a, b):
    return rtd(van_rossum_distances(a), van_rossum_distances(b))


def test_files_may_have_different_numbers_of_neurons():
    a, b = network(1), network(2, n_neurons=7)
    result = compare({"a": a, "b": b})
    assert result.names == ("a", "b")
    assert result.rtd == pytest.approx(rtd_of(a, b) * (1 - np.eye(2)))
    assert result.pairs[0].chance.p_value == 0.01
    assert result.options.layer == "all"


@pytest.mark.parametrize("id_type", [int, float, str])
def test_stimuli_are_aligned_by_id_whatever_their_order_and_count(id_type):
    a = network(1, stimulus_ids=np.arange(N), labels=LABELS)
    b = network(2, stimulus_ids=np.arange(N).astype(id_type), labels=LABELS.astype(id_type))
    shuffled = b.select(np.random.default_rng(0).permutation(np.arange(8, N)))
    result = compare([a.select(np.arange(40)), shuffled], **QUICK)
    shared = np.arange(8, 40)
    assert list(result.stimuli.ids) == list(map(str, shared))
    assert result.rtd[0, 1] == pytest.approx(rtd_of(a.select(shared), b.select(shared)))


def test_classes_may_be_names_in_one_file_and_numbers_in_the_other():
    names = np.array(["cat", "dog", "ant", "bee"])[LABELS]
    result = compare([network(1, labels=names), network(2, labels=LABELS)], **QUICK)
    assert list(result.stimuli.labels) == list(names)


IDS = np.arange(N)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([network(1)], "at least two files"),
        ([network(1), network(2, STIMULI[:40])], "source 1 has 48 stimuli and source 2 has 40"),
        ([network(1, stimulus_ids=IDS), network(2, STIMULI[:40])], "40 stimuli and .* has 48"),
        ([network(1, stimulus_ids=IDS), network(2, stimulus_ids=IDS + N)], "Only 0 stimulus ids"),
        (
            [network(1, stimulus_ids=IDS), network(2, stimulus_ids=IDS[::-1]), network(3)],
            "source 3 has no ids",
        ),
        ([network(1, labels=LABELS), network(2, labels=LABELS[::-1])], "'0' in .* but '3' in"),
        ([network(1, labels=LABELS), network(2, labels=list("ab" * 24))], "Stimulus 2 is labelled"),
        ([network(1, STIMULI[:1]), network(2, STIMULI[:1])], "`window_ms`"),
        ([network(1), np.zeros((N, 100, 5))], "source 2: The layer is silent"),
        ([network(1), 1 - np.tri(N)], r"source 2: .*entry \[0, 1\]"),
    ],
)
def test_sources_that_do_not_correspond_are_refused(sources, message):
    with pytest.raises(InputError, match=message):
        compare(sources, **QUICK)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layer": "L6"}, "should be 'L1'"),
        ({"layer": "L3"}, "source 1, layer L3: It has no graph"),
        ({"distance": "nope"}, "should be 'van-rossum'"),
        ({"tau_ms": 5, "distance": "state"}, "Only van-rossum"),
        ({"permutations": -1}, "`(seed|permutations|subsamples)` cannot be"),
        ({"permutations": 18}, "cannot reach 0.05"),
        ({"ensemble_size": 2}, "at least 3 spike files"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        compare([network(1), network(2)], **settings)


def test_seconds_and_milliseconds_give_the_same_rtd(tmp_path):
    spikes = network(1)
    for unit, scale in [("s", 1000), ("ms", 1)]:
        table = np.c_[spikes.trial, spikes.neuron, spikes.time_ms / scale]
        header = f"trial,neuron,time_{unit}"
        np.savetxt(tmp_path / f"{unit}.csv", table, "%.12g", ",", header=header, comments="")
    sources = [tmp_path / "s.csv", tmp_path / "ms.csv", network(2)]
    matrix = compare(sources, duration_ms=100, **QUICK).rtd
    assert matrix[0] == pytest.approx([0, 0, rtd_of(spikes, network(2))], abs=1e-6)


def test_a_distance_matrix_stands_in_for_spikes():
    a, b = network(1), network(2)
    result = compare([a, van_rossum_distances(b, 3)], distance="van_rossum", tau_ms=3, **QUICK)
    expected = rtd(van_rossum_distances(a, 3), van_rossum_distances(b, 3))
    assert result.rtd[0, 1] == pytest.approx(expected)


def test_many_stimuli_are_sampled_alike_in_every_source():
    a, b = network(1), network(2)
    result = compare([a, van_rossum_distances(b)], max_stimuli=20, **QUICK)
    sample = result.stimuli.ids.astype(int)
    assert (len(sample), result.n_shared) == (20, N)
    assert result.rtd[0, 1] == pytest.approx(rtd_of(a.select(sample), b.select(sample)))


def test_the_bottleneck_is_compared_only_if_every_file_has_a_graph():
    a, b = wired(1), wired(2)
    layers = [five_layers(w.weights, w.encoding, w.decoding) for w in (a.wiring, b.wiring)]
    result = compare({"a": a, "b": b}, **QUICK)
    assert result.rtd[0, 1] == pytest.approx(
        rtd_of(a.select(neurons=layers[0].l3), b.select(neurons=layers[1].l3))
    )
    cell = result.layers.layers.index(("a", "L2")), result.layers.layers.index(("b", "L5"))
    assert result.layers.rtd[cell] == pytest.approx(
        rtd_of(a.select(neurons=layers[0].l2), b.select(neurons=layers[1].l5))
    )
    assert compare([a, network(2)], **QUICK).options.layer == "all"


def test_layers_that_need_input_and_readout_weights_are_left_out():
    a = replace(wired(1), wiring=Wiring(wired(1).wiring.weights))
    assert compare({"a": a, "b": a}, **QUICK).layers.layers == (("a", "L3"), ("b", "L3"))
    with pytest.raises(InputError, match="`readout_weights`"):
        compare([a, a], layer="l5")


def test_the_longest_bar_names_the_classes_that_one_network_merges():
    merged = STIMULI + 3 * np.outer(LABELS == 3, [0, 1, 0, -1])
    pair = compare({"a": network(1, labels=LABELS), "b": network(1, merged)}, **QUICK).pairs[0]
    bar = pair.bars[0]
    assert (bar.close_in, bar.apart_in, set(bar.labels)) == ("b", "a", {"1", "3"})
    assert tuple(str(LABELS[int(stimulus)]) for stimulus in bar.stimuli) == bar.labels
    assert (pair.classes[0].labels, pair.classes[0].stimulus_share) == (("1", "3"), 0.5)


def test_higher_cross_barcodes_are_summed_like_rtd():
    w, v = (squareform(pdist(x)) for x in np.random.default_rng(1).normal(size=(2, 20, 3)))
    result = compare([w, v], dimension=2, **QUICK)
    w, v = w / np.quantile(w, 0.9), v / np.quantile(v, 0.9)
    expected = (cross_barcode(w, v, 2).total_length + cross_barcode(v, w, 2).total_length) / 2
    assert result.pairs[0].higher_rtd == pytest.approx(expected, rel=1e-5)
    assert expected > 0


def test_groups_that_see_different_stimuli_differ():
    sources = [network(seed, STIMULI * [1, 1, seed < 4, seed < 4]) for seed in range(8)]
    (test,) = compare(sources, groups=list("aaaabbbb"), **QUICK).group_tests
    assert test.p_value == pytest.approx(1 / 35)


def test_readouts_learn_true_labels_and_nothing_from_shuffled_ones():
    def accuracy(labels):
        sources = [network(seed, labels=labels) for seed in range(3)]
        return compare(sources, **QUICK).ensemble.by_rtd.accuracy

    assert accuracy(LABELS) > 0.9
    assert accuracy(np.random.default_rng(0).permutation(LABELS)) < 0.5


def test_tensors_and_their_weights_are_compared_as_a_framework_holds_them():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    rasters, weights = rng.random((2, 25, N, 40)) < 0.2, rng.normal(size=(2, 40, 40))
    result = compare(
        [torch.tensor(raster, dtype=torch.float32, requires_grad=True) for raster in rasters],
        axes="step,trial,neuron",
        weights=[torch.nn.Parameter(torch.tensor(matrix)) for matrix in weights],
        **QUICK,
    )
    bottlenecks = [
        Traces.from_raster(raster.swapaxes(0, 1)).select(neurons=five_layers(matrix).l3)
        for raster, matrix in zip(rasters, weights, strict=True)
    ]
    assert result.rtd[0, 1] == pytest.approx(rtd(*map(van_rossum_distances, bottlenecks)))
