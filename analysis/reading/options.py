"""What a file does not say about itself."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.options import Flag, Options, flags_of

from . import names

_Positive = Annotated[float, Field(gt=0)]
_Count = Annotated[int, Field(ge=1, lt=2**53)]
_Number = Annotated[int, Field(ge=0, lt=2**53)]
_for_all = partial(Flag, panel="Reading files")
_for_each = partial(
    Flag, per_source=True, panel="Reading files: give once for all files, or once for each"
)


def _known_unit(unit: str | None) -> str | None:
    if unit is not None and unit.casefold() not in names.TIME_UNITS:
        raise ValueError(f"The time unit {unit!r} is not one of s, ms, us, ns and step.")
    return unit and names.TIME_UNITS[unit.casefold()]


def _span(span: Any) -> Any:
    span = span.split(",") if isinstance(span, str) else span
    if span is not None and not (hasattr(span, "__len__") and len(span) == 2):
        raise ValueError(f"{option('crop_ms')} takes a start and a stop in ms, such as 80,400.")
    return None if span is None else tuple(span)


class ReadOptions(Options):
    """How to read spikes. Options that can differ between sources also take a list of values."""

    duration_ms: Annotated[_Positive | None, _for_all("MS", "--duration", float)] = None
    """The window of every trial."""
    dt_ms: Annotated[_Positive | None, _for_each("MS", "--dt", float)] = None
    """The length of a step, where the file does not state it; 1 if not given."""
    time_unit: Annotated[str | None, AfterValidator(_known_unit), _for_each("UNIT")] = None
    """One of s, ms, us, ns and step, where the file does not state it."""
    axes: Annotated[str | None, _for_each("ORDER")] = None
    """A raster's axes, if not trial,step,neuron; what each train is; or stimulus,feature."""
    columns: Annotated[str | None, _for_each("NAMES")] = None
    """The columns of a table that has no header, such as time,neuron. A - skips one."""
    key: Annotated[str | None, _for_each("NAME")] = None
    """The array to read from an .npz or MATLAB file, or the units table of an NWB file."""
    population: Annotated[str | None, _for_each("NAME")] = None
    """The population to read from a SONATA report, a NIR graph or a lava-dl network."""
    units: Annotated[str | None, _for_each("CONDITIONS")] = None
    """Keep the units that meet these conditions on their columns, such as area=IT,snr>=2."""
    n_trials: Annotated[_Count | None, _for_all("N", "--trials", int)] = None
    """The number of trials, silent ones included."""
    n_neurons: Annotated[_Count | None, _for_each("N", "--neurons", int)] = None
    """The number of neurons, silent ones included."""
    first_trial: Annotated[_Number | None, _for_each("N", kind=int)] = None
    """The number that a table gives its first trial."""
    first_neuron: Annotated[_Number | None, _for_each("N", kind=int)] = None
    """The number that a list of spikes gives its first neuron."""
    intervals: Annotated[Any, _for_each("TABLE")] = None
    """Cut into trials by an NWB table, a file, a data frame, or (start, stop) rows in ms."""
    window_ms: Annotated[_Positive | None, _for_all("MS", "--window", float)] = None
    """Cut into consecutive trials of this length."""
    align: Annotated[str | None, _for_all("COLUMN")] = None
    """Count each trial's time from the event in this column of the trials."""
    crop_ms: Annotated[
        tuple[float, float] | None, BeforeValidator(_span), _for_all("START,STOP", "--crop")
    ] = None
    """The span of each trial to keep, in ms from its start or from the event that aligns it."""
    shift: Annotated[bool, _for_all(kind=bool)] = False
    """Count each trial's time from its first spike."""
    labels: Annotated[Any, _for_all("COLUMN|FILE")] = None
    """The class of each trial: a column's name, a file or a sequence."""
    stimulus_ids: Annotated[Any, _for_all("COLUMN|FILE")] = None
    """The stimulus of each trial, given in the same ways. Ids that repeat mark repeats."""
    blocks: Annotated[Any, _for_all("COLUMN|FILE")] = None
    """The block of the experiment that each trial is in, given in the same ways."""
    weights: Annotated[Any, _for_each("FILE")] = None
    """Recurrent weights: a network, a NIR graph or a (post, pre) array."""
    input_weights: Annotated[Any, _for_each("FILE")] = None
    """A (neuron, input) array, or one strength for each neuron."""
    readout_weights: Annotated[Any, _for_each("FILE")] = None
    """An (output, neuron) array, or one strength for each neuron."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _one_or_each(cls, value: Any, check: Any, about: ValidationInfo) -> Any:
        def checked(one: Any) -> Any:
            if str(about.field_name).endswith("_ms") and one is not None:
                from ..traces.times import carried_ms  # `--help` must not wait for NumPy.

                one = one if (carried := carried_ms(one)) is None else carried.tolist()
            return check(None if isinstance(one, str) and not one else one)

        if flags_of(cls)[str(about.field_name)].per_source and isinstance(value, list | tuple):
            return list(map(checked, value))
        return checked(value)

    @model_validator(mode="after")
    def _check_cut(self) -> "ReadOptions":
        if self.intervals is not None and self.window_ms is not None:
            raise ValueError(
                f"A recording is cut by {option('intervals')} or by {option('window_ms')}, "
                "not by both."
            )
        if self.crop_ms is not None and self.crop_ms[0] >= self.crop_ms[1]:
            raise ValueError(f"{option('crop_ms')} must start before it stops.")
        return self

    def per_source(self, n_sources: int) -> list["ReadOptions"]:
        """The options of each source, with every list replaced by that source's entry."""
        lists = {
            name: getattr(self, name)
            for name, flag in flags_of(type(self)).items()
            if flag.per_source and isinstance(getattr(self, name), list | tuple)
        }
        for name, values in lists.items():
            if len(values) != n_sources:
                raise InputError(
                    f"{option(name)} has {len(values)} values for {n_sources} sources; "
                    "give one value for all, or one for each."
                )
        return [
            self.with_values(**{name: values[index] for name, values in lists.items()})
            for index in range(n_sources)
        ]


@dataclass(frozen=True, eq=False)
class Request:
    """The options of one source, and which of them have been heeded.

    Attributes:
        options: To look at. An option that is acted on is taken through `use`.
        wants: What an array that could be several things is taken for: spikes, anything that
            can be compared, or the spikes of one neuron.
        shared: The options that were given once for several sources.
        stated: Values of options that the file itself holds, which take precedence.
        used: The options that were heeded, each with the value that was taken.
    """

    options: ReadOptions
    wants: Literal["spikes", "anything", "neuron"] = "spikes"
    shared: frozenset[str] = frozenset()
    stated: dict[str, Any] = field(default_factory=dict)
    used: dict[str, Any] = field(default_factory=dict)

    def use(self, name: str, stated: Any = None) -> Any:
        """What the file has `stated`, or else the option."""
        self.used[name] = stated or self.stated.get(name, getattr(self.options, name))
        return self.used[name]

    def overruled(self) -> list[str]:
        """A note for each option that was meant for this source, which states otherwise."""
        return [
            f"what it states ({self.used[name]}) takes precedence over {option(name)}"
            for name in sorted({"dt_ms", "time_unit"} & self.used.keys() - self.shared)
            if getattr(self.options, name) not in (None, self.used[name])
        ]

    def listed_columns(self) -> list[str]:
        columns = [names.plain_name(name) for name in self.use("columns").split(",")]
        if not names.spike_times(columns) or any(n and columns.count(n) > 1 for n in columns):
            raise InputError(f"{option('columns')} names each column once, and one of them time.")
        return columns

    @property
    def named_columns(self) -> list[str]:
        """The columns that the options may be asking for."""
        choices = self.options.labels, self.options.stimulus_ids, self.options.blocks
        return [names.plain_name(choice) for choice in choices if isinstance(choice, str)]

    @property
    def trial_columns(self) -> set[str]:
        """Every name that a column about trials may have."""
        return {*names.OF_TRIALS, *self.named_columns}

    @property
    def axes(self) -> list[str]:
        return names.axis_names(self.options.axes)

    @property
    def cuts(self) -> bool:
        return self.options.intervals is not None or self.options.window_ms is not None


_HAS_TRIALS = "it cuts a continuous recording, and trials cannot be cut again"
_USES = {
    "duration_ms": "it sets the window of spikes that are not cut to a span already",
    "dt_ms": "it sets the step of a raster, or of times whose time unit is given as step",
    "time_unit": "it is for spike times",
    "axes": "it is for arrays and lists of trains",
    "columns": "it is for a table that has no header of its own",
    "key": "it chooses among named arrays",
    "population": "it chooses among the populations of a SONATA report or a network",
    "units": "it needs units that have those columns",
    "first_trial": "it is for a table that numbers its trials",
    "first_neuron": "it is for a list of spikes that numbers its neurons",
    "intervals": _HAS_TRIALS,
    "window_ms": _HAS_TRIALS,
}


def check_used(requests: list[Request]) -> None:
    """An option may fit only some of the sources, but must fit one. Counting from 0 fits all."""
    for name in ReadOptions.model_fields:
        given = [each for each in requests if _is_given(getattr(each.options, name))]
        if given and all(each.used.get(name) is None for each in given):
            these = "it" if len(requests) == 1 else "any of these"
            use = _USES.get(name, "it is for spikes")
            raise InputError(f"{option(name)} does not apply to {these}: {use}.")


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, int) and value == 0)
