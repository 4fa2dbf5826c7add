import nir
import numpy as np
import pytest
from scipy import sparse

from lava_rsnn.analysis import InputError, Traces, Wiring, read_traces, read_wiring

RECURRENT = np.array([[0, 2.0, 0], [0, 0, -3], [4, 0, 0]])
INPUT = np.array([[1, -1.0], [0, 0], [0, 5]])
READOUT = np.array([[0, -2.0, 1], [0, 1, 0]])


def assert_is_the_network(wiring):
    assert wiring.weights.toarray().tolist() == RECURRENT.tolist()
    assert (wiring.encoding.tolist(), wiring.decoding.tolist()) == ([2 / 2, 0, 5 / 4], [0, 3, 1])


def lif(size):
    ones = np.ones(size)
    return nir.LIF(tau=ones, r=ones, v_leak=0 * ones, v_threshold=ones)


def graph(hidden, edges):
    nodes = {
        "input": nir.Input(np.array([2])),
        "encode": nir.Affine(INPUT, np.zeros(3)),
        "decode": nir.Linear(READOUT),
        "output": nir.Output(np.array([2])),
    }
    chain = [("input", "encode"), ("encode", "hidden"), ("hidden", "decode"), ("decode", "output")]
    return nir.NIRGraph(nodes | hidden, chain + edges)


def test_a_flat_nir_graph_gives_all_three_weights(tmp_path):
    hidden = {"hidden": lif(3), "loop": nir.Linear(RECURRENT), "delay": nir.Delay(np.ones(3))}
    flat = graph(hidden, [("hidden", "delay"), ("delay", "loop"), ("loop", "hidden")])
    nir.write(tmp_path / "graph.nir", flat)
    assert_is_the_network(read_wiring(flat))
    assert_is_the_network(read_traces(np.ones((2, 5, 3)), weights=tmp_path / "graph.nir").wiring)


def test_a_nested_nir_graph_is_followed():
    ports = {"in": nir.Input(np.array([3])), "out": nir.Output(np.array([3]))}
    inner = nir.NIRGraph(
        ports | {"lif": lif(3), "loop": nir.Linear(RECURRENT)},
        [("in", "lif"), ("lif", "loop"), ("loop", "lif"), ("lif", "out")],
    )
    assert_is_the_network(read_wiring(graph({"hidden": inner}, []), population="hidden.lif"))


def test_a_feedforward_graph_is_refused():
    with pytest.raises(InputError, match="no recurrent population"):
        read_wiring(graph({"hidden": lif(3)}, []))


def test_weights_come_from_arrays_and_files(write, tmp_path):
    import torch

    sparse.save_npz(tmp_path / "sparse.npz", sparse.coo_array(RECURRENT))
    Traces.from_raster(np.ones((1, 1, 3)), wiring=Wiring(RECURRENT)).save(tmp_path / "own.h5")
    ends = {"input_weights": write(INPUT, "in.npy"), "readout_weights": READOUT}
    for source in [
        RECURRENT.tolist(),
        torch.nn.Parameter(torch.tensor(RECURRENT)),
        write(RECURRENT),
        write("0,2,0\n0,0,-3\n4,0,0\n"),
        tmp_path / "sparse.npz",
        tmp_path / "own.h5",
    ]:
        assert_is_the_network(read_wiring(source, **ends))
    archive = write({"weights": RECURRENT, "input_weights": INPUT, "readout_weights": READOUT})
    assert_is_the_network(read_wiring(archive))


def test_weights_count_the_neurons_that_never_fire(write):
    assert read_traces(write("trial,neuron,time\n0,0,1\n"), weights=RECURRENT).n_neurons == 3


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        (INPUT, {}, "square matrix"),
        (RECURRENT, {"population": "a"}, "`population` does not apply"),
        (RECURRENT * np.nan, {}, "NaN"),
        (RECURRENT, {"input_weights": INPUT.T}, r"must be \(3, inputs\), not \(2, 3\)"),
    ],
)
def test_faulty_weights_are_refused(weights, options, message):
    with pytest.raises(InputError, match=message):
        read_wiring(weights, **options)


def test_a_lava_dl_network_gives_the_weights_that_slayer_exported(lava, tmp_path):
    import h5py
    import torch
    from lava.lib.dl import slayer

    torch.manual_seed(0)
    neuron = {"threshold": 1.0, "current_decay": 0.5, "voltage_decay": 0.5}
    hidden, output = (
        slayer.block.cuba.Recurrent(neuron, 4, 6),
        slayer.block.cuba.Dense(neuron, 6, 2),
    )
    with torch.no_grad():
        output(hidden(torch.zeros(1, 4, 3)))
    with h5py.File(tmp_path / "network.net", "w") as file:
        for number, block in enumerate([hidden, output]):
            block.export_hdf5(file.create_group(f"layer/{number}"))
    synapses = hidden.recurrent_synapse, hidden.input_synapse, output.synapse
    expected = Wiring.from_weights(
        *(s.pre_hook_fx(s.weight, descale=True).squeeze() for s in synapses)
    )
    wiring = read_wiring(tmp_path / "network.net")
    assert wiring.weights.nnz > 0
    assert (wiring.weights != expected.weights).nnz == 0
    np.testing.assert_equal(
        (wiring.encoding, wiring.decoding), (expected.encoding, expected.decoding)
    )
    with pytest.raises(InputError, match="pass it as `weights`"):
        read_traces(tmp_path / "network.net")
