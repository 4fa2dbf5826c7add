"""Import two NIR graphs, run them on the same stimuli, and compare them, whole and at L3.

    python examples/import_nir.py [A.nir B.nir]

Without files, it makes two random graphs of the kind that snnTorch writes.
"""

import sys

import nir
import numpy as np

from lava_rsnn import as_traces, nir_populations, read_nir
from lava_rsnn.analysis import compare
from lava_rsnn.processes import Spikes


def random_graph(seed: int, n_inputs: int = 12, n: int = 80) -> nir.NIRGraph:
    rng, ones = np.random.default_rng(seed), np.ones(n)
    nodes = {
        "input": nir.Input(np.array([n_inputs])),
        "fc": nir.Linear(rng.normal(0.1, 0.4, (n, n_inputs))),
        "hidden": nir.LIF(tau=1e-3 * ones, r=10 * ones, v_leak=0 * ones, v_threshold=ones),
        "loop": nir.Linear(rng.normal(0, 0.1, (n, n))),
        "output": nir.Output(np.array([n])),
    }
    edges = [("input", "fc"), ("fc", "hidden"), ("hidden", "output")]
    return nir.NIRGraph(nodes, [*edges, ("hidden", "loop"), ("loop", "hidden")])


graphs = sys.argv[1:] or [random_graph(0), random_graph(1)]
networks = [read_nir(graph) for graph in graphs]

# In each of 60 stimuli, every input channel fires around a time of its own.
rng = np.random.default_rng(0)
centres = rng.uniform(0, 100, (60, 1, networks[0].circuit.n_inputs))
rates = 0.6 * np.exp(-(((np.arange(100)[:, None] - centres) / 12) ** 2))
stimuli = Spikes.from_raster(rng.random(rates.shape) < rates)

traces = []
for graph, network in zip(graphs, networks, strict=True):
    print(nir_populations(graph))
    traces.append(as_traces(network.run(stimuli), network.circuit.dt_ms, wiring=network.wiring))

for layer in ("all", "L3"):
    for pair in compare(traces, layer=layer).pairs:
        print(f"RTD at {layer}: {pair.rtd:.2f}; by chance, {pair.chance.level:.2f}")
