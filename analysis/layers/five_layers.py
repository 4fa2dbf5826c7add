"""A recurrent network, read as a five-layer autoencoder with skip connections."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from lava_rsnn.foundation.errors import InputError, SilentError
from lava_rsnn.foundation.limits import check_limit

from ..traces.rasters import as_array
from ..traces.wiring import Wiring
from .centrality import betweenness

if TYPE_CHECKING:
    import networkx

LAYER_NAMES = ("L1", "L2", "L3", "L4", "L5")
SYNAPSE_SHARE = 0.1
MIN_SYNAPSES_PER_NEURON = 16
MAX_LAYERED_NEURONS = 100_000
_TIED = 1e-6  # Strengths this close are equal, as weights come in single precision.


@dataclass(frozen=True, eq=False, repr=False)
class Layers:
    """The sorted neuron indices of each layer. `layers["L3"]` is `layers.l3`.

    Attributes:
        l1: The encoding layer, which receives the input.
        l2: The neurons on the shortest paths from L1 to L3.
        l3: The bottleneck: the neurons of highest betweenness centrality.
        l4: The neurons on the shortest paths from L3 to L5.
        l5: The decoding layer, which feeds the readout.
        centrality: Each neuron's betweenness in the graph of strong synapses.
        synapses: The strengths of that graph, `[post, pre]`.
    """

    l1: np.ndarray
    l2: np.ndarray
    l3: np.ndarray
    l4: np.ndarray
    l5: np.ndarray
    centrality: np.ndarray
    synapses: sparse.csr_array

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(self[name])}" for name in LAYER_NAMES)
        return f"Layers({sizes}, of {len(self.centrality)} neurons)"

    def __getitem__(self, name: str) -> np.ndarray:
        if str(name).upper() not in LAYER_NAMES:
            raise InputError(f"There is no layer {name}: they are {', '.join(LAYER_NAMES)}.")
        return getattr(self, name.lower())

    @property
    def connections(self) -> np.ndarray:
        """The 5×5 table of strong synapses between layers, `[post, pre]`."""
        neurons = np.arange(len(self.centrality))
        members = np.array([np.isin(neurons, self[name]) for name in LAYER_NAMES], dtype=int)
        return members @ ((self.synapses != 0) @ members.T)

    @property
    def skip_connections(self) -> np.ndarray:
        """`connections` without those inside a layer, or from a layer to the next."""
        return self.connections * (1 - np.eye(5, dtype=int) - np.eye(5, k=-1, dtype=int))

    def graph(self) -> "networkx.DiGraph":
        """The strong synapses, pre → post, each with its `weight` and its `length`, 1/|weight|."""
        import networkx

        graph = networkx.from_scipy_sparse_array(self.synapses.T, create_using=networkx.DiGraph)
        for _, _, synapse in graph.edges(data=True):
            synapse["length"] = 1 / abs(synapse["weight"])
        for neuron, node in graph.nodes(data=True):
            node["centrality"], node["layers"] = float(self.centrality[neuron]), []
        for name in LAYER_NAMES:
            for neuron in self[name]:
                graph.nodes[neuron]["layers"].append(name)
        return graph


def five_layers(
    weights: Any,
    encoding: Any = None,
    decoding: Any = None,
    *,
    synapse_share: float | None = None,
    layer_share: float = 0.1,
    live: Any = None,
) -> Layers:
    """Find the five layers in the graph of a network's strongest synapses.

    Args:
        weights: The recurrent weights, `[post, pre]`, dense or sparse; or a whole `Wiring`.
        encoding: Where the input arrives: integer neuron indices, a boolean mask, a float strength
            for each neuron, or the weights `[neuron, input]`. If `None`, L1 and L2 are empty.
        decoding: Likewise for the readout, whose weights are `[output, neuron]`, and L4 and L5.
        synapse_share: The share of the synapses that are strong. By default a tenth, but at least
            16 for each neuron on average, so that a sparse graph is kept whole.
        layer_share: The share of the neurons in L2, L3 and L4, and in L1 or L5 where the input or
            the readout reaches most neurons.
        live: A mask of the neurons that ever fire. The others are in no layer and on no path.

    Returns:
        The neurons of each layer. Strength is as `Wiring.strengths` defines it.

    Examples:
        >>> weights = np.random.default_rng(0).normal(size=(50, 50))
        >>> five_layers(weights, encoding=range(8), decoding=range(44, 50))
        Layers(L1: 8, L2: 5, L3: 5, L4: 5, L5: 6, of 50 neurons)
    """
    if not 0 < layer_share <= 1 / 3:
        raise InputError(f"The layer share must be above 0 and at most 1/3, not {layer_share:g}.")
    wiring = weights if isinstance(weights, Wiring) else Wiring(weights)
    live = wiring.live if live is None else live
    n = wiring.n_neurons
    check_limit("neurons to divide into layers", n, MAX_LAYERED_NEURONS)
    live = np.ones(n, bool) if live is None else as_array(live).astype(bool)
    if live.shape != (n,):
        raise InputError(f"The mask of live neurons has shape {live.shape}, not ({n},).")
    synapses = _strong_synapses(wiring, live, synapse_share)
    size = max(1, round(layer_share * n))
    wiring = wiring.with_ends(_ties("encoding", encoding, n), _ties("decoding", decoding, n))
    inputs, outputs = (
        live * (0.0 if ties is None else ties) for ties in (wiring.encoding, wiring.decoding)
    )
    backward = synapses.copy()
    backward.data = np.abs(backward.data).max() / np.abs(backward.data)
    forward = backward.T.tocsr()
    centrality = betweenness(forward)
    tie_breaks = [-centrality, *_walk_strengths(synapses), -inputs, -outputs]

    def best(count: int, candidates: np.ndarray, *keys: np.ndarray) -> np.ndarray:
        # Single precision hides the rounding that depends on how the neurons are numbered.
        ranking = np.lexsort(np.array([*keys, *tie_breaks], dtype=np.float32)[::-1])
        return np.sort(ranking[candidates[ranking]][:count])

    l1, l5 = (  # Among equals the least central go here, which leaves the others for L3.
        best(size if np.count_nonzero(ties) > live.sum() / 2 else n, ties > 0, -ties, centrality)
        for ties in (inputs, outputs)
    )
    free = live & ~np.isin(np.arange(n), np.concatenate([l1, l5]))
    if free.sum() < 3 * size:
        free = live.copy()
    l3 = best(size, free)
    free[l3] = False
    l2 = best(size, free, *_detours(forward, l1, backward, l3)) if len(l1) else l1
    free[l2] = False
    l4 = best(size, free, *_detours(forward, l3, backward, l5)) if len(l5) else l5
    return Layers(l1, l2, l3, l4, l5, centrality, synapses)


def _strong_synapses(wiring: Wiring, live: np.ndarray, share: float | None) -> sparse.csr_array:
    """The strongest between live neurons, with all that tie for the last place."""
    if share is not None and not 0 < share <= 1:
        raise InputError(f"The synapse share must be above 0 and at most 1, not {share:g}.")
    synapses, n = wiring.strengths(), live.sum()
    if synapses.nnz == 0:
        raise InputError("The network has no synapse between two neurons, so it has no layers.")
    synapses.data *= live[synapses.indices] & np.repeat(live, np.diff(synapses.indptr))
    sizes = np.abs(synapses.data[synapses.data != 0])
    if len(sizes) == 0:
        raise SilentError("No two neurons that fire are connected, so there are no layers.")
    if share is None:
        share = min(max(SYNAPSE_SHARE, MIN_SYNAPSES_PER_NEURON * n / len(sizes)), 1)
    n_weak = len(sizes) - max(1, round(share * len(sizes)))
    synapses.data[np.abs(synapses.data) < np.partition(sizes, n_weak)[n_weak] * (1 - _TIED)] = 0
    synapses.eliminate_zeros()
    return synapses


def _ties(name: str, given: Any, n: int) -> Any:
    """Ties to the input or the readout, from any accepted form to one that `Wiring` takes."""
    if given is None:
        return None
    given = given if sparse.issparse(given) else as_array(given)
    if given.ndim == 1 and (given.dtype.kind in "iu" or given.size == 0):
        indices = np.unique(given)
        if len(indices) < len(given) or not np.isin(indices, np.arange(n)).all():
            raise InputError(
                f"Integers in the {name} are neuron indices, so they must differ and lie from 0 to "
                f"{n - 1}; give a mask as booleans, and strengths as floats."
            )
        return np.isin(np.arange(n), indices).astype(float)
    return given


def _detours(
    forward: sparse.csr_array, sources: np.ndarray, backward: sparse.csr_array, sinks: np.ndarray
) -> list[np.ndarray]:
    """The fewest hops, and then the least length, from a source through each neuron to a sink."""
    return [
        dijkstra(forward, indices=sources, min_only=True, unweighted=hops)
        + dijkstra(backward, indices=sinks, min_only=True, unweighted=hops)
        for hops in (True, False)
    ]


def _walk_strengths(synapses: sparse.csr_array, longest: int = 4) -> list[np.ndarray]:
    """Sort keys that tell neurons apart by the strength of the walks into and out of them."""
    sizes = abs(synapses)
    into = out_of = np.ones(synapses.shape[0])
    keys = []
    for _ in range(longest):
        into, out_of = sizes @ (into + 1), sizes.T @ (out_of + 1)
        into, out_of = into / into.max(), out_of / out_of.max()
        keys += [-(into + out_of), -into]
    return keys
