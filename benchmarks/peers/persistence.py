"""RTD by its definition, on any library that computes Vietoris-Rips barcodes."""

import os

import numpy as np

from ..harness import measure


def doubled_matrices(w, v):
    """What the peers are handed. The time to build these is not counted against them."""
    w, v = w / np.quantile(w, 0.9), v / np.quantile(v, 0.9)
    return [np.block([[0 * a, a], [a, np.minimum(w, v)]]).astype(np.float32) for a in (w, v)]


def mean_length(diagrams):
    return np.mean([np.diff(diagram[1].astype(float)).sum() for diagram in diagrams])


def measure_giotto(w, v):
    """Its edge collapser is left off: on these matrices it is many times slower."""
    from gph import ripser_parallel

    def rtd(matrices):
        settings = {"metric": "precomputed", "n_threads": int(os.environ["OMP_NUM_THREADS"])}
        return mean_length(ripser_parallel(matrix, **settings)["dgms"] for matrix in matrices)

    return measure(rtd, doubled_matrices(w, v))


def measure_ripser(w, v):
    """It has one thread, and holds the GIL."""
    from ripser import ripser

    def rtd(matrices):
        return mean_length(ripser(matrix, distance_matrix=True)["dgms"] for matrix in matrices)

    return measure(rtd, doubled_matrices(w, v))
