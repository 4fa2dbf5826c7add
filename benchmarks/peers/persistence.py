"""RTD by its definition, on libraries that compute Vietoris-Rips barcodes on one thread."""

import numpy as np

from ..harness import measure


def measure_redzed(pairs):
    """It is handed a triangle in double precision, which it need not convert."""
    from redzed_tda import rips

    return measure_rtd(rips, lambda matrix: matrix[np.triu_indices(len(matrix), 1)], pairs)


def measure_ripser(pairs):
    from ripser import ripser

    return measure_rtd(lambda each: ripser(each, distance_matrix=True)["dgms"], np.float32, pairs)


def measure_rtd(diagrams, as_input, pairs):
    """The mean time for a pair, and the RTD of each. Scaling and doubling are not counted."""
    inputs = [[as_input(matrix) for matrix in doubled_matrices(w, v)] for w, v in pairs]

    def divergences():
        return [sum(np.diff(diagrams(each)[1]).sum() for each in both) / 2 for both in inputs]

    return measure(divergences).times(1 / len(pairs))


def doubled_matrices(w, v):
    w, v = w / np.quantile(w, 0.9), v / np.quantile(v, 0.9)
    return [np.block([[0 * a, a], [a, np.minimum(w, v)]]) for a in (w, v)]
