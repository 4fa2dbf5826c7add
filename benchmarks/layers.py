"""All of `five_layers`, beside networkx's betweenness alone on the same strong synapses."""

import networkx
import numpy as np
from scipy import sparse

from lava_rsnn.analysis import five_layers

from .harness import Comparison, measure

SAMPLED_SOURCES = 50


def comparisons(quick):
    for n in (300,) if quick else (1000, 5000):
        rng = np.random.default_rng(0)
        weights = sparse.csr_array((rng.random((n, n)) < 0.1) * rng.lognormal(0, 0.5, (n, n)))
        ours = measure(five_layers, weights, rng.random(n), rng.random(n), warm_up=True)
        centrality, sources = ours.result.centrality, n if n <= 1000 else SAMPLED_SOURCES
        theirs = measure(by_networkx, ours.result.graph(), sources)
        case = f"{n:,} neurons, 10% connected"
        if sources == n:
            yield Comparison(case, ours, "networkx", theirs, np.allclose(centrality, theirs.result))
        else:
            yield Comparison(
                case, ours, f"networkx, from {sources} sources", theirs.times(n / sources)
            )


def by_networkx(graph, sources):
    return list(networkx.betweenness_centrality(graph, sources, weight="length", seed=0).values())
