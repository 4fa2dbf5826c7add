"""RTD by its definition, on any library that computes Vietoris-Rips barcodes."""

import os
import signal
import time
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from ..harness import Measurement, measure


def doubled_matrices(w, v):
    """What the peers are handed. The time to build these is not counted against them."""
    w, v = w / np.quantile(w, 0.9), v / np.quantile(v, 0.9)
    return [np.block([[0 * a, a], [a, np.minimum(w, v)]]).astype(np.float32) for a in (w, v)]


def load_ripser(threads):
    from ripser import ripser

    return partial(ripser, distance_matrix=True)


def load_giotto(threads):
    """Its edge collapser is left off: on these matrices it is many times slower."""
    from gph import ripser_parallel

    return partial(ripser_parallel, metric="precomputed", n_threads=threads)


def measure_direction(load, threads, limit_seconds, matrix):
    persistence = load(threads)
    signal.alarm(limit_seconds)  # Ends this process, even inside the library's own code.
    measured = measure(lambda: np.diff(persistence(matrix)["dgms"][1].astype(float)).sum())
    signal.alarm(0)
    return measured


def measure_rtd(load, w, v, limit_seconds):
    """A process for each direction, which uses two cores better than either library does."""
    threads = int(os.environ["OMP_NUM_THREADS"])
    processes, start = min(threads, 2), time.perf_counter()
    direction = partial(measure_direction, load, threads // processes, limit_seconds)
    try:
        with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
            both = list(pool.map(direction, doubled_matrices(w, v)))
    except BrokenProcessPool:
        if time.perf_counter() - start < limit_seconds:
            raise
        return Measurement(limit_seconds, 0, None, finished=False)
    in_time, in_memory = (max, sum) if processes == 2 else (sum, max)
    return Measurement(
        in_time(one.seconds for one in both),
        in_memory(one.peak_bytes for one in both),
        np.mean([one.result for one in both]),
    )
