"""Chooses units by conditions on their columns."""

import operator
import re

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.traces import as_labels, as_text
from . import names
from .options import Request
from .recording import Columns, Recording, as_floats

_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_VALUES_SHOWN = 12


def with_chosen_units(recording: Recording, request: Request) -> Recording:
    """The units that meet every condition. Those that a curator called noise must be asked for."""
    columns, count = recording.unit_columns, recording.n_neurons or 0
    conditions = _conditions(request.options.units or "")
    found = [_column(columns, name) for name, _, _ in conditions]
    if None in found and len(columns) == 1 and "units" in request.shared:
        return recording.noting(f"its units have no columns, so {option('units')} keeps them all")
    mask = np.ones(count, bool)
    for column, (name, relation, values) in zip(found, conditions, strict=True):
        if column is None:
            raise InputError(
                f"Its units have no column {name!r} for {option('units')}; "
                f"they have {', '.join(columns)}."
            )
        mask &= _meets(columns[column], relation, values)
        if not mask.any():
            raise InputError(
                f"No unit is left by {name}{relation}{'|'.join(values)}; "
                f"its {column} has {summary(columns[column])}."
            )
    if request.use("units"):
        if request.options.weights is not None and not mask.all():
            raise InputError(
                f"{option('weights')} need every neuron, and {option('units')} drops some."
            )
        recording = recording.saying(f"{option('units')} keeps {mask.sum():,} of {count:,} units")
    for column in {"group", "quality"} & columns.keys() - {*found}:
        if (noise := mask & _meets(columns[column], "=", ["noise"])).any():
            mask &= ~noise
            recording = recording.noting(f"left out {noise.sum():,} units whose {column} is noise")
    if not mask.any():
        raise InputError(f"It has no units, or only noise (see {option('units')}).")
    return recording.with_units(mask)


def summary(values: np.ndarray) -> str:
    """A column's values with their counts, or the range of its many numbers."""
    distinct, counts = np.unique(as_labels(values), return_counts=True)
    numbers = as_floats(distinct[distinct.astype(str) != ""])
    if len(numbers) > _VALUES_SHOWN / 2 and not np.isnan(numbers).any():
        return f"{numbers.min():.10g} to {numbers.max():.10g}"
    shown = [f"{as_text(v) or 'blank'} ({n})" for v, n in zip(distinct, counts, strict=True)]
    if len(shown) > _VALUES_SHOWN:
        shown[_VALUES_SHOWN:] = [f"and {len(shown) - _VALUES_SHOWN} more"]
    return ", ".join(shown)


def _conditions(units: str) -> list[tuple[str, str, list[str]]]:
    """Each condition's column, relation and alternative values."""
    conditions = []
    for part in re.split(",(?=[^,]*[=<>])", units) if units else ():
        if not (match := re.fullmatch(r"(.+?)(==|!=|>=|<=|=|>|<)(.*)", part)):
            raise InputError(
                f"{option('units')} takes conditions like area=IT,snr>=2, not {units!r}."
            )
        values = [value.strip(" '\"") for value in match[3].split("|")]
        conditions.append((match[1].strip(), match[2], values))
    return conditions


def _column(columns: Columns, name: str) -> str | None:
    name = names.plain_name(name)
    synonyms = names.AREA if name in names.AREA else ("id",) if name in names.UNIT else ()
    return names.find(columns, (name, *synonyms))


def _meets(column: np.ndarray, relation: str, values: list[str]) -> np.ndarray:
    if relation in _ORDERS:
        bound = as_floats(np.array(values))
        if len(bound) > 1 or np.isnan(bound[0]):
            raise InputError(f"In {option('units')}, {relation} needs a number, not {values[0]!r}.")
        if column.dtype.kind == "f":  # In single precision, 0.1 is more than 0.1.
            return _ORDERS[relation](column, bound.astype(column.dtype))
        return _ORDERS[relation](as_floats(column), bound)
    pattern = "|".join(re.escape(names.folded(value)) for value in values).replace(r"\*", ".*")
    equal = np.array([bool(re.fullmatch(pattern, names.folded(as_text(c)))) for c in column], bool)
    if column.dtype.kind != "U":
        equal |= np.isin(as_floats(column), as_floats(np.array(values)))
    return ~equal if relation == "!=" else equal
