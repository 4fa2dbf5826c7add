"""Differences in accuracy, with intervals that allow for other seeds and for other test stimuli."""

import numpy as np

from lava_rsnn.analysis import Estimate


def accuracy_gap(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The mean of `first − second`, each of shape (seed, stimulus) and true where it was right.

    Seeds alone would make the gap look certain whenever a small test split happens to favour one
    model. So the variances of the mean over seeds and over stimuli are added, with Welch's degrees
    of freedom. That counts their interaction twice, and errs on the wide side.
    """
    gaps = first.astype(float) - second
    if min(gaps.shape) < 2:
        return Estimate(float(gaps.mean()))
    counts = np.array(gaps.shape)
    variances = np.array([gaps.mean(axis=1).var(ddof=1), gaps.mean(axis=0).var(ddof=1)]) / counts
    if not variances.any():
        return Estimate(*[float(gaps.mean())] * 3)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return Estimate.from_error(float(gaps.mean()), np.sqrt(variances.sum()), round(freedom) + 1)
