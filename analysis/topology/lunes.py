"""An edge's lune, the stimuli joined to both its ends, and a flood through it.

Each stimulus of the lune gives a path between the ends, and neighbours in the lune give paths of
the same class. So the class of a path is known once the flood has *reached* its stimulus. A path
is *doubtful* if one of its edges is recorded. The others are zero, and start the flood.

In `graph`, each stimulus is its own neighbour. A `lune` is a table of two sets.
"""

from typing import Any

import numpy as np
from numba import uint64

from lava_rsnn.foundation.compiling import inlined

from .bitsets import NONE, lowest_bit, n_blocks
from .blocks import WORDS, load, occupied, store

WHOLE, UNREACHED = range(2)


@inlined
def has_only_zero_paths(graph: np.ndarray, recorded: np.ndarray, a: int, b: int) -> bool:
    """Whether the lune of ab has some path, and no doubtful one."""
    any_path = 0
    for block in range(n_blocks(graph)):
        paths, doubtful = _paths(graph, recorded, a, b, block)
        if occupied(doubtful):
            return False
        any_path |= occupied(paths)
    return any_path != 0


@inlined
def open_lune(
    lune: np.ndarray, graph: np.ndarray, recorded: np.ndarray, a: int, b: int
) -> tuple[bool, int]:
    """Start a flood. Returns whether any path is zero, and an unreached stimulus or NONE."""
    any_zero, word = 0, NONE
    for block in range(n_blocks(graph)):
        paths, doubtful = _paths(graph, recorded, a, b, block)
        store(lune, WHOLE, block, paths)
        store(lune, UNREACHED, block, doubtful)
        any_zero |= occupied(paths - doubtful)
        word = _occupied_word(doubtful, block, word)
    return any_zero != 0, _unreached_in(lune, word)


@inlined
def borders_flood(lune: np.ndarray, graph: np.ndarray, stimulus: int) -> bool:
    """Whether the flood has reached a neighbour of this stimulus."""
    found = 0
    for block in range(n_blocks(graph)):
        reached = load(lune, WHOLE, block) - load(lune, UNREACHED, block)
        found |= occupied(reached & load(graph, stimulus, block))
    return found != 0


@inlined
def flood_from(lune: np.ndarray, graph: np.ndarray, stimulus: int) -> int:
    """Reach a stimulus and its neighbours. Returns one that is still unreached, or NONE."""
    word = NONE
    for block in range(n_blocks(graph)):
        unreached = load(lune, UNREACHED, block) - load(graph, stimulus, block)
        store(lune, UNREACHED, block, unreached)
        word = _occupied_word(unreached, block, word)
    return _unreached_in(lune, word)


@inlined
def _paths(graph: np.ndarray, recorded: np.ndarray, a: int, b: int, block: int) -> tuple[Any, Any]:
    """One block of the lune of ab, and its doubtful part."""
    paths = load(graph, a, block) & load(graph, b, block)
    return paths, paths & (load(recorded, a, block) | load(recorded, b, block))


@inlined
def _occupied_word(bits: Any, block: int, otherwise: int) -> int:
    words = occupied(bits)
    return block * WORDS + lowest_bit(words) if words else otherwise


@inlined
def _unreached_in(lune: np.ndarray, word: int) -> int:
    return NONE if word == NONE else word * 64 + lowest_bit(lune[UNREACHED, uint64(word)])
