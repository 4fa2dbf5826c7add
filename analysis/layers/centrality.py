"""Betweenness centrality of a weighted directed graph, by Brandes's algorithm.

Shortest paths are Dijkstra's, without a heap. Each round settles every open node that no edge
could still reach in time (the IN criterion of Crauser et al. 1998). Strong synapses are of similar
length, so a few rounds settle the whole graph.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.compiling import inlined, kernel
from lava_rsnn.foundation.threads import blocks, thread_map

N_TASKS = 32  # Fixed, so that the sums do not depend on the number of threads.
SLACK = 1 + 1e-12  # Paths whose lengths differ by no more than this factor are equally short.
END = -1


class Graph(NamedTuple):
    offsets: np.ndarray
    targets: np.ndarray
    lengths: np.ndarray
    shortest_into: np.ndarray


class Paths(NamedTuple):
    """The shortest paths from one source."""

    distance: np.ndarray
    number: np.ndarray  # How many reach each node.
    order: np.ndarray  # The settled nodes in order, then the open ones.
    last_link: np.ndarray  # The head of each node's list of predecessors,
    links: np.ndarray  # whose entries are a predecessor and the next link.
    promising: np.ndarray  # Room for the edges of one node.


def betweenness(lengths: sparse.csr_array) -> np.ndarray:
    """The share of shortest paths through each node, where `lengths[a, b]` is the edge a → b."""
    n = lengths.shape[0]
    shortest_into = np.full(n, np.inf)
    np.minimum.at(shortest_into, lengths.indices, lengths.data)
    offsets, targets = lengths.indptr.astype(np.uint64), lengths.indices.astype(np.uint32)
    graph = Graph(offsets, targets, lengths.data, shortest_into)

    def through_each(sources: tuple[int, int]) -> np.ndarray:
        links = np.empty((lengths.nnz, 2), dtype=np.int64)
        order, promising = np.empty((2, n), dtype=np.uint32)
        paths = Paths(np.empty(n), np.empty(n), order, np.empty(n, np.int64), links, promising)
        total = np.zeros(n)
        _add_dependencies(graph, paths, *sources, np.empty(n), total)
        return total

    parts = thread_map(through_each, blocks(n, n // N_TASKS + 1))
    return np.sum(parts, axis=0) / max((n - 1) * (n - 2), 1)


@kernel
def _add_dependencies(
    graph: Graph, paths: Paths, start: int, stop: int, dependency: np.ndarray, total: np.ndarray
) -> None:
    """Add to each node the shortest paths through it from the sources `start` to `stop`."""
    for source in range(start, stop):
        for node in range(len(total)):
            paths.distance[node], dependency[node] = np.inf, 0
        for position in range(_find_paths(graph, paths, source) - 1, 0, -1):
            node = paths.order[position]
            total[node] += dependency[node]
            share, link = (1 + dependency[node]) / paths.number[node], paths.last_link[node]
            while link != END:
                predecessor, link = paths.links[link, 0], paths.links[link, 1]
                dependency[predecessor] += paths.number[predecessor] * share


@inlined
def _find_paths(graph: Graph, paths: Paths, source: int) -> int:
    """Returns the number of nodes that the source reaches."""
    distance, number, order, last_link, links, promising = paths
    distance[source], number[source], order[0] = 0, 1, source
    n_settled, n_reached, n_links = 0, 1, 0
    while n_settled < n_reached:
        first, n_settled = n_settled, _settle(graph, paths, n_settled, n_reached)
        for position in range(first, n_settled):
            node = order[position]
            reach = distance[node]
            for edge in promising[: _list_promising(graph, paths, node)]:
                target, length = graph.targets[edge], reach + graph.lengths[edge]
                if distance[target] <= reach:
                    continue
                if distance[target] == np.inf:
                    order[n_reached] = target
                    n_reached += 1
                if length * SLACK < distance[target]:
                    distance[target], number[target], last_link[target] = length, 0, END
                number[target] += number[node]
                links[n_links, 0], links[n_links, 1] = node, last_link[target]
                last_link[target] = n_links
                n_links += 1
    return n_reached


@inlined
def _list_promising(graph: Graph, paths: Paths, node: int) -> int:
    """Count the edges of `node` that match or beat a known path. Few do, so this has no branch."""
    count, reach = 0, paths.distance[node]
    for edge in range(graph.offsets[node], graph.offsets[node + 1]):
        paths.promising[np.uint64(count)] = edge
        count += reach + graph.lengths[edge] <= paths.distance[graph.targets[edge]] * SLACK
    return count


@inlined
def _settle(graph: Graph, paths: Paths, start: int, stop: int) -> int:
    """Move the open nodes whose distance is final to the front, and return where they end."""
    order, nearest = paths.order, np.inf
    for position in range(start, stop):
        nearest = min(nearest, paths.distance[order[position]])
    for position in range(start, stop):
        node = order[position]
        distance = paths.distance[node]
        order[position], order[start] = order[start], node
        start += (distance == nearest) | (distance * SLACK < nearest + graph.shortest_into[node])
    return start
