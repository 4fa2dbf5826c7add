"""Reprs that stay short, however large the arrays behind them."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

_ITEMS_SHOWN = 10


def short_repr(record: Any) -> str:
    """A dataclass's `__repr__`: its fields, each summed up, but for those left empty or unset."""
    shown = {each.name: each.default for each in fields(record) if each.repr}
    values = ((name, getattr(record, name)) for name in shown)
    return summary(record, [(n, v) for n, v in values if v is not None and v is not shown[n]])


def summary(record: object, values: Iterable[tuple[str, Any]]) -> str:
    """The record's class, with these of its values by name."""
    listed = ", ".join(f"{name}={_brief(value)}" for name, value in values)
    return f"{type(record).__name__}({listed})"


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:g}"
    if getattr(value, "ndim", 0):
        return f"<{'×'.join(map(str, value.shape))}{_extent(value)}>"
    if isinstance(value, list | tuple | dict) and len(value) > _ITEMS_SHOWN:
        return f"<{len(value)} items>"
    if type(value) in (list, tuple):
        return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(_brief, value)))
    return getattr(value, "__name__", None) or repr(value)


def _extent(array: Any) -> str:
    if hasattr(array, "nnz"):
        return " sparse"
    if 0 in array.shape or getattr(getattr(array, "dtype", None), "kind", "O") not in "iuf":
        return ""
    low, high = (_brief(each.item()) for each in (array.min(), array.max()))
    return f" of {low}" if low == high else f" from {low} to {high}"
