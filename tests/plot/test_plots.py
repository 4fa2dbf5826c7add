import doctest
import io
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse

from lava_rsnn import plot
from lava_rsnn.analysis import InputError, Traces, compare, five_layers, rtd, rtd_barcodes
from lava_rsnn.processes import Spikes

RNG = np.random.default_rng(0)
COUNTS = RNG.random((3, 40, 12)) < 0.1


@pytest.fixture(autouse=True)
def _closed():
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure().add_subplot()


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label)


@pytest.mark.parametrize("name", plot.__all__)
def test_the_example_runs_and_leaves_the_style_alone(name):
    function, before = getattr(plot, name), matplotlib.rcParams.copy()
    [example] = doctest.DocTestFinder().find(function, globs={"np": np, name: function})
    failed, tried = doctest.DocTestRunner().run(example)
    assert failed == 0 < tried
    assert matplotlib.rcParams.copy() | {"backend": ""} == before | {"backend": ""}
    pyplot.gcf().canvas.draw()


def test_the_plots_load_on_first_use_and_without_pyplot():
    script = (
        "import sys, lava_rsnn; assert 'matplotlib' not in sys.modules; lava_rsnn.plot.raster; "
        "assert not {'matplotlib.pyplot', 'torch', 'lava'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("spikes", "options"),
    [
        (COUNTS, {"trial": 2, "dt_ms": 4}),
        (COUNTS[2], {"dt_ms": 4}),
        (Traces.from_raster(COUNTS, 4), {"trial": 2}),
        (Spikes.from_raster(COUNTS, 4), {"trial": 2}),
    ],
)
def test_a_raster_is_the_same_from_every_form(ax, spikes, options):
    assert plot.raster(spikes, ax=ax, **options) is ax
    assert sorted(ax.lines[0].get_xydata().tolist()) == (np.argwhere(COUNTS[2]) * [4, 1]).tolist()
    assert not pyplot.get_fignums()


def test_voltages_are_dotted_where_the_neuron_fires(ax, make_network, stimuli):
    network = make_network()
    threshold = network.circuit.neurons.threshold
    plot.voltages(network.voltages(stimuli), 1, neurons=[3], threshold=threshold, ax=ax)
    trial, step, neuron = network.run(stimuli).events()
    assert ax.lines[-1].get_xdata().tolist() == step[(trial == 1) & (neuron == 3)].tolist() != []


def test_a_circuits_inputs_stand_left_of_its_neurons(ax, make_network):
    circuit = make_network().circuit
    [image] = plot.weights(circuit, ax=ax).images
    assert np.array_equal(image.get_array(), circuit.weights.toarray())
    assert image.get_extent() == [-5.5, 11.5, 11.5, -0.5]


def test_a_huge_matrix_is_never_made_dense(ax):
    [image] = plot.weights(-2 * sparse.identity(3_000_000), ax=ax).images
    assert np.array_equal(image.get_array(), -2 * np.eye(1000))


def test_a_history_follows_only_the_weights_that_change(ax, make_network):
    circuit = make_network().circuit
    start, learns = circuit.weights.data, np.arange(circuit.weights.nnz) < 9
    plot.weight_history([circuit.with_weights(start + k * learns) for k in range(4)], ax=ax)
    assert line(ax, "median").get_ydata() == pytest.approx(np.median(start[:9]) + np.arange(4))


def test_an_arrow_stands_for_each_two_connected_layers(ax):
    layers = five_layers(RNG.normal(size=(50, 50)), range(8), range(44, 50))
    widths = np.array([arrow.get_linewidth() for arrow in plot.layers(layers, ax=ax).patches[5:]])
    counts = layers.connections[~np.eye(5, dtype=bool)]
    assert widths / widths.max() == pytest.approx(counts[counts > 0] / counts.max())


def test_distances_are_sorted_by_class_in_the_order_of_numbers(ax):
    places = np.array([10, 2, 10, 2, 1])
    [image] = plot.distances(abs(places[:, None] - places), places.astype(str), ax=ax).images
    assert image.get_array()[0].tolist() == [0, 1, 1, 9, 9]


def test_the_totals_of_two_cross_barcodes_average_to_rtd():
    w, v = (abs(x[:, None] - x) for x in RNG.normal(size=(2, 60)))
    totals = [plot.barcode(bars, longest=3).get_ylabel().split()[-1] for bars in rtd_barcodes(w, v)]
    assert np.mean(list(map(float, totals))) == pytest.approx(rtd(w, v), abs=0.005)


def test_groups_are_drawn_as_they_were_tested(ax):
    rasters = [RNG.random((20, 30, n)) < 0.3 for n in [8] * 3 + [40] * 3]
    comparison = compare(rasters, groups=list("aaabbb"), permutations=0, subsamples=0)
    [pair] = comparison.groups
    plot.rtd_groups(comparison, ax=ax)
    assert line(ax, "RTD").get_xdata() == [pair.code.between] != [pair.unmatched.between]
    assert ax.collections[1].get_segments()[0][1, 0] == np.mean(pair.code.within)


def test_the_curve_over_time_marks_the_related_windows(ax):
    shown, after = np.arange(80) % 20, np.arange(100)[:, None] >= 50
    tuned = 1 / (1 + np.exp(-3 * RNG.normal(size=(20, 2)) @ RNG.normal(size=(2, 20))))
    rates = 0.2 * np.where(after, tuned[shown, None], 0.5)
    areas = [Traces.from_raster(RNG.random(rates.shape) < rates, stimulus_ids=shown) for _ in "ab"]
    comparison = compare(areas, slide_ms=50, stride_ms=50, permutations=39, subsamples=0)
    plot.rtd_over_time(comparison, ax=ax)
    assert line(ax, "related").get_xdata().tolist() == [75]
    ceilings = [each.ceiling for each in comparison.time_course]
    assert line(ax, "noise ceiling").get_ydata().tolist() == ceilings


@pytest.mark.parametrize("parse_math", [True, False])
@pytest.mark.parametrize("text", [r"$\frac{$", "_hidden", r"a\$b"])
def test_a_name_is_never_a_formula(text, parse_math):
    with matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": parse_math}):
        figure, svg = Figure(), io.StringIO()
        first, second, third = figure.subplots(3)
        plot.accuracy({text: 0.5}, ax=first)
        plot.distances([[0]], names=[text], ax=second)
        plot.embedding([[0, 1]], [text], ax=third)
        figure.savefig(svg, format="svg")
    assert svg.getvalue().count(f"{text}</text>") == 4


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("raster", [COUNTS, 3], "no trial 3"),
        ("raster", [np.ones(5)], "step, neuron"),
        ("voltages", [np.ones((5, 2)), 1], "no trial 1"),
        ("weights", [np.ones(5)], "are a matrix"),
        ("weight_history", [[]], "two or more times"),
        ("layers", [np.eye(5)], "five_layers"),
        ("distances", [np.ones((2, 3))], "is square"),
        ("embedding", [np.ones((4, 2)), [1, 2]], "4 stimuli"),
        ("barcode", [np.ones((4, 3))], "births and deaths"),
        ("accuracy", [{"mine": 93}], "fractions"),
        ("rtd_groups", [[]], "no two models"),
    ],
)
def test_bad_input_is_named_before_any_figure_opens(name, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(plot, name)(*arguments)
    assert not pyplot.get_fignums()
