"""Adam, with steps that shrink to 0 along a cosine.

It computes what `torch.optim.Adam` and `CosineAnnealingLR` do. Those import torch's compiler, which
costs every worker 100 MB and most of a second.
"""

import math
from dataclasses import dataclass

import torch

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


@dataclass
class Learner:
    """A tensor to train, its peak learning rate, and the norm that its gradient is clipped to."""

    values: torch.Tensor
    learning_rate: float
    max_norm: float = math.inf

    def __post_init__(self) -> None:
        self.mean, self.square = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self.count = 0

    @torch.no_grad()
    def move(self, share_of_rate: float) -> None:
        """Over many time steps a gradient can overflow. Such a batch is passed over."""
        gradient = self.values.grad
        norm = torch.nn.utils.clip_grad_norm_(self.values, self.max_norm)
        if gradient is None or not norm.isfinite():
            return
        self.count += 1
        self.mean.lerp_(gradient, 1 - _MEAN_DECAY)
        self.square.mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
        spread = self.square.sqrt() / (1 - _SQUARE_DECAY**self.count) ** 0.5 + _EPSILON
        rate = share_of_rate * self.learning_rate / (1 - _MEAN_DECAY**self.count)
        self.values.addcdiv_(self.mean, spread, value=-rate)


@dataclass
class Adam:
    """The part of torch's optimiser interface that SLAYER's assistant uses."""

    learners: list[Learner]
    n_batches: int
    batches_done: int = 0

    def zero_grad(self) -> None:
        for learner in self.learners:
            learner.values.grad = None

    def step(self) -> None:
        for learner in self.learners:
            learner.move((1 + math.cos(math.pi * self.batches_done / self.n_batches)) / 2)
        self.batches_done += 1
