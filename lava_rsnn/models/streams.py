"""Independent random streams, so that what one model draws never shifts what all share."""

from typing import Literal, get_args

import numpy as np

Purpose = Literal[
    "neurons", "graph", "order", "rule", "batches", "dropout", "lesions", "delays", "augmentation"
]


def stream(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([seed, get_args(Purpose).index(purpose)])
