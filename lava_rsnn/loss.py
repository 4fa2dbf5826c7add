"""RTD as a loss for torch."""

import functools
from typing import Any

import numpy as np
import torch
from torch.autograd.function import once_differentiable

from lava_rsnn.analysis import Filtration, rtd_gradient

Side = torch.Tensor | np.ndarray | Filtration


def rtd_loss(a: Side, b: Side, *, precomputed: bool = False) -> torch.Tensor:
    """The exact RTD between two representations of one batch, with a gradient for either.

    The gradient goes only through the edges that begin and end bars, and those that set the
    quantiles. It is computed on the CPU in double precision, whatever the inputs' device and type.

    A collapsed side, with 90% or more of its distances at 0, counts as a single point: the loss is
    finite, both gradients are zero, and there is a warning.

    Args:
        a: `(stimulus, feature)`, taken with Euclidean distances. A side that needs no gradient may
            be a NumPy array, or the `Filtration` of any distances.
        b: Likewise, for the same stimuli in the same order, with any number of features.
        precomputed: Whether the tensors and arrays are `(stimulus, stimulus)` distances instead.

    Returns:
        A scalar on the device of the side that is trained. It is in double precision if a tensor
        is, and otherwise in single.

    Examples:
        >>> a = torch.tensor([[0.0], [1.0], [4.0], [5.0]], requires_grad=True)
        >>> loss = rtd_loss(a, np.array([[0, 0], [4, 0], [0, 3], [4, 3]]))
        >>> loss.backward()
        >>> round(loss.item(), 3), a.grad.shape
        (0.578, torch.Size([4, 1]))
    """
    return _Divergence.apply(a, b, precomputed, torch.is_grad_enabled())


class _Divergence(torch.autograd.Function):
    """The gradients come with the value, so going backwards only scales them."""

    @staticmethod
    def forward(context: Any, a: Side, b: Side, precomputed: bool, training: bool) -> torch.Tensor:
        wanted = [training and needed for needed in context.needs_input_grad[:2]]
        value, *gradients = rtd_gradient(a, b, precomputed=precomputed, wanted=wanted)
        tensors = [side for side in (a, b) if isinstance(side, torch.Tensor)]
        context.gradients = [
            None if gradient is None else _like(gradient, [side])
            for side, gradient in zip((a, b), gradients, strict=True)
        ]
        return _like(value, sorted(tensors, key=lambda side: not side.requires_grad))

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        """Autograd rounds to half precision only after this, so that loss scaling works."""
        scaled = [g if g is None else g * upstream.to(g) for g in context.gradients]
        return *scaled, None, None


def _like(values: float | np.ndarray, tensors: list[Any]) -> torch.Tensor:
    """On the first tensor's device, and as precise as all of them and as single precision."""
    dtype = functools.reduce(torch.promote_types, [each.dtype for each in tensors], torch.float32)
    return torch.as_tensor(values, dtype=dtype, device=tensors[0].device if tensors else None)
