"""The names by which columns and arrays are recognised."""

import re
import unicodedata
from collections.abc import Iterable

from lava_rsnn.foundation.errors import InputError

from .units import MS_PER_UNIT


def _spellings(*nouns: str) -> tuple[str, ...]:
    endings = ("", "s", "_id", "_ids", "id", "_index", "_idx", "_number", "_no")
    return tuple(noun + ending for noun in nouns for ending in endings)


TRIAL = _spellings("trial", "sample")
NEURON = _spellings("neuron", "unit", "node", "sender", "cell", "cluster", "gid", "channel", "i")
TIME = ("time", "times", "spike_time", "spike_times", "spiketime", "timestamp", "timestamps", "t")
STEP = ("step", "steps", "time_step", "timestep")
START = ("start", "start_time", "onset")
STOP = ("stop", "stop_time", "end", "end_time")
LABEL = ("label", "labels", "class")
STIMULUS = ("stimulus_id", "stimulus_ids", "stimulus")

COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")
"""A spreadsheet's #N/A or #DIV/0! is a faulty cell, not a comment."""


def plain_name(name: object) -> str:
    """`" Time (ms)"` becomes `"time_ms"`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(name)).casefold()))


def find(names: Iterable[str], spellings: Iterable[str]) -> str | None:
    """The first of the `spellings` that is among the `names`."""
    present = set(names)
    return next((spelling for spelling in spellings if spelling in present), None)


def find_time(names: Iterable[str], spellings: Iterable[str]) -> tuple[str, str | None] | None:
    """A column of times, and the unit that its name ends in, if any."""
    present = set(names)
    for spelling in spellings:
        units = {spelling: None} | {f"{spelling}_{unit}": unit for unit in MS_PER_UNIT}
        if found := [name for name in units if name in present]:
            if len(found) > 1:
                raise InputError(f"It has both {found[0]} and {found[1]}; keep one.")
            return found[0], units[found[0]]
    return None


def are_spike_columns(names: Iterable[str]) -> bool:
    names = list(names)
    return bool(find(names, NEURON) and (find_time(names, TIME) or find(names, STEP)))


def choose(what: str, available: Iterable[str], wanted: str | None, flag: str) -> str:
    """The `wanted` name, or the only one there is."""
    available = list(available)
    if wanted in available:
        return str(wanted)
    if wanted is None and len(available) == 1:
        return available[0]
    if not available:
        raise InputError(f"There is no {what} in it.")
    problem = f"It has more than one {what}" if wanted is None else f"It has no {what} {wanted!r}"
    raise InputError(f"{problem}; choose among {', '.join(available[:20])} with {flag}.")
