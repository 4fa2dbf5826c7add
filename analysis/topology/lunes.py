"""The connected parts of an edge's lune, the stimuli joined to both its ends, by flood fill.

A `lune` is two sets: the stimuli that the flood has not reached, and those it has not spread from.
"""

import numpy as np

from lava_rsnn.foundation.compiling import inlined

from .bitsets import first_common, lowest_bit, toggle

UNREACHED, UNVISITED = range(2)


@inlined
def open_lune(
    lune: np.ndarray, graph: np.ndarray, recorded: np.ndarray, a: int, b: int
) -> tuple[bool, bool]:
    """Start a flood of ab's lune from the paths known to be zero, which are as good as joined.

    Returns whether there are such paths, and whether there are others.
    """
    zero = others = 0
    for word in range(graph.shape[1]):
        common, doubtful = graph[a, word] & graph[b, word], recorded[a, word] | recorded[b, word]
        lune[UNREACHED, word], lune[UNVISITED, word] = common & doubtful, common
        zero, others = zero | common & ~doubtful, others | common & doubtful
    return zero != 0, others != 0


@inlined
def flood(lune: np.ndarray, graph: np.ndarray) -> bool:
    """Spread from each stimulus reached. Returns whether some of the lune is out of reach."""
    spreading = True
    while spreading:
        spreading = False
        for word in range(graph.shape[1]):
            frontier = lune[UNVISITED, word] & ~lune[UNREACHED, word]
            lune[UNVISITED, word] ^= frontier
            while frontier:
                if not _remove_neighbours(lune, graph, word * 64 + lowest_bit(frontier)):
                    return False
                frontier, spreading = frontier & (frontier - 1), True
    return True


@inlined
def next_part(lune: np.ndarray) -> int:
    """Restart the flood from a stimulus that it missed, and return that stimulus."""
    stimulus = first_common(lune, UNREACHED, UNREACHED)
    toggle(lune, UNREACHED, stimulus)
    return stimulus


@inlined
def _remove_neighbours(lune: np.ndarray, graph: np.ndarray, stimulus: int) -> bool:
    """Returns whether any stimulus is still unreached."""
    left = 0
    for word in range(graph.shape[1]):
        lune[UNREACHED, word] &= ~graph[stimulus, word]
        left |= lune[UNREACHED, word]
    return left != 0
