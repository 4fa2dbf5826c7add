"""Betweenness centrality of a weighted directed graph, by Brandes's algorithm."""

import numpy as np
from numba import njit
from scipy import sparse

from .threads import blocks, thread_map

SOURCES_PER_TASK = 64  # Fixed, so that the sums do not depend on the number of threads.
SAME_LENGTH = 1e-12  # Paths whose lengths differ by less than this share are equally short.


def betweenness(lengths: sparse.csr_array) -> np.ndarray:
    """The share of shortest paths through each node, where `lengths[a, b]` is the edge a → b."""
    n = lengths.shape[0]
    order = np.lexsort((lengths.data, np.repeat(np.arange(n), np.diff(lengths.indptr))))
    graph = lengths.indptr.astype(np.int64), lengths.indices[order].astype(np.uint32)
    edge_lengths = lengths.data[order]
    tasks = blocks(n, SOURCES_PER_TASK)
    parts = thread_map(lambda sources: _dependencies(*graph, edge_lengths, *sources), tasks)
    return np.sum(parts, axis=0) / max((n - 1) * (n - 2), 1)


@njit(cache=True, nogil=True)
def _dependencies(
    offsets: np.ndarray, targets: np.ndarray, lengths: np.ndarray, start: int, stop: int
) -> np.ndarray:
    """How many shortest paths from the sources `start` to `stop` pass through each node."""
    n = len(offsets) - 1
    total, distance, n_paths, dependency = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    heap_keys, heap_nodes = np.empty(len(targets) + 2), np.empty(len(targets) + 2, np.int64)
    # The edges of shortest paths into each node, as linked lists.
    last_link, links = np.empty(n, np.int64), np.empty((len(targets), 2), np.int64)
    settled = np.empty(n, np.int64)
    for source in range(start, stop):
        distance[:], dependency[:] = np.inf, 0
        distance[source], n_paths[source], last_link[source] = 0, 1, -1
        size = _push(heap_keys, heap_nodes, 0, 0.0, source)
        n_settled = n_links = 0
        while size and n_settled < n:
            reach, node = heap_keys[0], heap_nodes[0]
            size = _pop(heap_keys, heap_nodes, size)
            if reach > distance[node]:
                continue
            settled[n_settled] = node
            n_settled += 1
            for edge in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
                target, length = targets[edge], reach + lengths[edge]
                if length * (1 - SAME_LENGTH) > distance[target] or distance[target] <= reach:
                    continue
                if length * (1 + SAME_LENGTH) < distance[target]:
                    distance[target], n_paths[target], last_link[target] = length, 0, -1
                    size = _push(heap_keys, heap_nodes, size, length, np.int64(target))
                n_paths[target] += n_paths[node]
                links[n_links, 0], links[n_links, 1] = node, last_link[target]
                last_link[target] = n_links
                n_links += 1
        for position in range(n_settled - 1, 0, -1):
            node = settled[position]
            total[node] += dependency[node]
            share, link = (1 + dependency[node]) / n_paths[node], last_link[node]
            while link >= 0:
                dependency[links[link, 0]] += n_paths[links[link, 0]] * share
                link = links[link, 1]
    return total


@njit(nogil=True, _nrt=False, forceinline=True)
def _push(keys: np.ndarray, nodes: np.ndarray, size: int, key: float, node: int) -> int:
    """Add to a binary heap, and return its new size."""
    hole = size
    while hole and keys[(hole - 1) >> 1] > key:
        parent = (hole - 1) >> 1
        keys[hole], nodes[hole] = keys[parent], nodes[parent]
        hole = parent
    keys[hole], nodes[hole] = key, node
    return size + 1


@njit(nogil=True, _nrt=False, forceinline=True)
def _pop(keys: np.ndarray, nodes: np.ndarray, size: int) -> int:
    """Drop a binary heap's least entry, and return its new size."""
    size -= 1
    hole, child = 0, 1
    while child < size:
        child += keys[child + 1] < keys[child]
        if child == size:
            break
        keys[hole], nodes[hole] = keys[child], nodes[child]
        hole, child = child, 2 * child + 1
    _push(keys, nodes, hole, keys[size], nodes[size])
    return size
