"""Minimum spanning trees, which lie within a filtration's skeleton."""

import numpy as np

from lava_rsnn.foundation.compiling import compiled, inlined, kernel

from .edges import ends
from .filtration import Filtration


def spanning_length(*filtrations: Filtration) -> float:
    """The length of the minimum spanning tree of the least of these distances, by Kruskal."""
    pairs = [f.stimuli[np.column_stack(ends.py_func(f.skeleton))] for f in filtrations]
    lengths = np.concatenate([f.lengths(own) for f, own in zip(filtrations, pairs, strict=True)])
    order = np.argsort(lengths)
    return _kruskal(np.concatenate(pairs)[order], lengths[order], singletons(len(filtrations[0])))


@compiled()
def singletons(n_stimuli: int) -> np.ndarray:
    """The cluster of each stimulus, before any are joined."""
    return np.arange(n_stimuli, dtype=np.uint16)


@inlined
def join(clusters: np.ndarray, a: int, b: int) -> bool:
    """Merge the clusters of a and b. Returns whether they were two."""
    kept, merged = clusters[a], clusters[b]
    if kept != merged:
        for stimulus in range(len(clusters)):
            clusters[stimulus] = kept if clusters[stimulus] == merged else clusters[stimulus]
    return kept != merged


@kernel
def _kruskal(pairs: np.ndarray, lengths: np.ndarray, clusters: np.ndarray) -> float:
    total = 0.0
    for edge in range(len(pairs)):
        if join(clusters, pairs[edge, 0], pairs[edge, 1]):
            total += lengths[edge]
    return total
