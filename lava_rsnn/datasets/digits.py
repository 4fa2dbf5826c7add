"""The built-in dataset: scikit-learn's 1,797 handwritten digits, each sliding past a window.

Sliding gives the spikes the timing that the Wasserstein distance needs, much as event-camera
datasets move their images. The digits are by Alpaydin and Kaynak (UCI, 1998).
"""

import numpy as np
from sklearn.datasets import load_digits

from .encoding import rate_encode
from .settings import DataSettings
from .source import Source, Stimulus

_SIDE = 8
_BRIGHTEST = 16
_MS_PER_POSITION = 14


def source(settings: DataSettings) -> Source:
    digits = load_digits()
    rng = np.random.default_rng(settings.seed)
    recordings = (
        Stimulus(rate_encode(_sliding(image), _MS_PER_POSITION, rng), int(label), f"digit{i}")
        for i, (image, label) in enumerate(zip(digits.images, digits.target, strict=True))
    )
    return Source(recordings, len(digits.target), (_SIDE, _SIDE, 1), [], {"test_share": 0.25})


def _sliding(image: np.ndarray) -> np.ndarray:
    """The window's pixels at each of the 15 positions at which it overlaps the image."""
    padded = np.pad(image / _BRIGHTEST, ((0, 0), (_SIDE - 1, _SIDE - 1)))
    return np.lib.stride_tricks.sliding_window_view(padded, image.shape).reshape(-1, image.size)
