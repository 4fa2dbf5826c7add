"""The names by which columns and arrays are recognised."""

import re
import unicodedata
from collections.abc import Iterable

from lava_rsnn.foundation.errors import InputError, option

TIME_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "μs", "usec", "microsecond", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], "ns"),
    **dict.fromkeys(["step", "steps", "sample", "samples"], "step"),
}


def _spellings(*nouns: str) -> tuple[str, ...]:
    endings = ("", "s", "_id", "_ids", "id", "_index", "_idx", "_number", "_no")
    return tuple(noun + ending for noun in nouns for ending in endings)


REPEAT = _spellings("repeat", "repetition", "rep", "sweep")
TRIAL = (*_spellings("trial", "sample"), *REPEAT)
UNIT = _spellings("neuron", "unit", "node", "sender", "cell", "cluster", "gid")
CHANNEL = _spellings("channel", "electrode")
SORTED_UNIT = ("spike_clusters", "spike_templates", "clu")
NEURON = (*UNIT, *SORTED_UNIT, *CHANNEL, "i")
TIME = (
    *("time", "times", "spike_time", "spike_times", "spiketime", "spiketimes"),
    *("timestamp", "timestamps", "t", "st"),
)
STEP = ("step", "steps", "timestep")
START = ("start", "start_time", "onset")
STOP = ("stop", "stop_time", "end", "end_time")
LABEL = ("label", "labels", "class")
STIMULUS_ID = ("stimulus_id", "stimulus_ids")
STIMULUS = (*STIMULUS_ID, "stimulus")
SESSION = _spellings("session", "run", "day", "date", "recording")
BLOCK = (*_spellings("block"), *SESSION)
TIME_UNIT = ("time_unit", "time_units", "unit", "units")
"""Where the unit of time may be written out."""
AREA = ("area", "location", "region", "brain_area", "brain_region", "structure")

NEURON_GROUP = (
    *_spellings("subject", "animal", "mouse", "monkey", "hemisphere", "layer", "probe", "array"),
    *AREA,
    *_spellings("shank", "tetrode", "tt", "site", "well", "chan", "ch", "core", "chip"),
    *CHANNEL,
    *UNIT,
)
"""Columns within which the numbers of neurons may start again."""
TRIAL_GROUP = (*SESSION, *_spellings("block", "condition"), *REPEAT)
"""Likewise for the numbers of trials."""
OF_TRIALS = (*TRIAL, *TRIAL_GROUP, *LABEL, *STIMULUS)

_AXES = {
    **dict.fromkeys(["trial", "batch", "sample", "stimulus", "stimuli"], "trial"),
    **dict.fromkeys(["step", "time", "bin"], "step"),
    **dict.fromkeys(["neuron", "unit"], "neuron"),
    "feature": "feature",
}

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
        units = {spelling: None} | {f"{spelling}_{a}": b for a, b in TIME_UNITS.items()}
        if found := [name for name in units if name in present]:
            if len(found) > 1:
                raise InputError(f"It has both {found[0]} and {found[1]}; keep one.")
            return found[0], units[found[0]]
    return None


def spike_times(names: Iterable[str]) -> tuple[str, str | None] | None:
    """The column of spike times, and its unit if its name says."""
    names = list(names)
    return find_time(names, TIME) or ((step, "step") if (step := find(names, STEP)) else None)


def are_spike_columns(names: Iterable[str]) -> bool:
    names = list(names)
    return bool(find(names, NEURON + TRIAL) and spike_times(names))


def folded(word: str) -> str:
    """The same for all the ways that one name is typed: `IT`, `it` and `IT.`."""
    return unicodedata.normalize("NFKC", word).casefold().strip(" .")


def counting_order(word: str) -> str:
    """A key that sorts unit2 before unit10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), word)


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


def axis_names(axes: str | None) -> list[str]:
    """The axes that the option lists, each as trial, step, neuron or feature."""
    words = re.findall(r"\w+", (axes or "").lower())
    names = [_AXES.get(word) or _AXES.get(word.removesuffix("s")) or "" for word in words]
    if axes is not None and not (names and all(names)):
        raise InputError(
            f"{option('axes')} lists trial, step and neuron in the file's order, or stimulus and "
            f"feature, not {axes!r}."
        )
    return names
