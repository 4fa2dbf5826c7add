"""A barcode, and the stimuli behind its bars."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Barcode:
    """The bars of a cross-barcode of `w` against `v`, in order of death.

    Attributes:
        births: Where each bar begins.
        deaths: Where each bar ends.
        birth_edges: `(bars, 2)`: the two stimuli that begin each bar, being closer in `v` than
            `w` can account for. `None` above dimension 1.
        death_edges: `(bars, 2)`: the two stimuli whose edge ends each bar. `None` likewise.
    """

    births: np.ndarray
    deaths: np.ndarray
    birth_edges: np.ndarray | None = None
    death_edges: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"Barcode({len(self.births)} bars, total length {self.total_length:.3g})"

    def __len__(self) -> int:
        return len(self.births)

    @property
    def lengths(self) -> np.ndarray:
        """The death less the birth of each bar."""
        return self.deaths - self.births

    @property
    def total_length(self) -> float:
        """Their sum. RTD is its mean over both directions."""
        return float(self.lengths.sum())
