"""What a file does not say about itself."""

from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.options import Flag, Options, flags_of

_Positive = Annotated[float, Field(gt=0)]
_Count = Annotated[int, Field(ge=1, lt=2**53)]
_Number = Annotated[int, Field(ge=0, lt=2**53)]
_for_all = partial(Flag, panel="Reading files")
_for_each = partial(
    Flag, per_source=True, panel="Reading files: give once for all files, or once for each"
)


def _known_unit(unit: str | None) -> str | None:
    from .units import ms_per_unit  # NumPy is slow to import, and `--help` needs this module.

    ms_per_unit(unit or "ms")
    return unit


class ReadOptions(Options):
    """How to read spikes. Options that can differ between sources also take a list of values."""

    duration_ms: Annotated[_Positive | None, _for_all("MS", "--duration", float)] = None
    """The window of every trial."""
    dt_ms: Annotated[_Positive | None, _for_each("MS", "--dt", float)] = None
    """The length of a step, where the file does not state it; 1 if not given."""
    time_unit: Annotated[str | None, AfterValidator(_known_unit), _for_each("UNIT")] = None
    """One of s, ms, us and ns, where the file does not state it."""
    axes: Annotated[str | None, _for_each("ORDER")] = None
    """A raster's axes, if not trial,step,neuron. For one train a line, what a line is."""
    key: Annotated[str | None, _for_each("NAME")] = None
    """The array to read from an .npz file."""
    population: Annotated[str | None, _for_each("NAME")] = None
    """The population to read from a SONATA report or a NIR graph."""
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
    shift: Annotated[bool, _for_all(kind=bool)] = False
    """Count each trial's time from its first spike."""
    labels: Annotated[Any, _for_all("COLUMN|FILE")] = None
    """The class of each trial: a column's name, a file or a sequence."""
    stimulus_ids: Annotated[Any, _for_all("COLUMN|FILE")] = None
    """The stimulus of each trial, given in the same ways."""
    weights: Annotated[Any, _for_each("FILE")] = None
    """Recurrent weights: a network, a NIR graph or a (post, pre) array."""
    input_weights: Annotated[Any, _for_each("FILE")] = None
    """A (neuron, input) array, or one strength for each neuron."""
    readout_weights: Annotated[Any, _for_each("FILE")] = None
    """An (output, neuron) array, or one strength for each neuron."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _one_or_each(cls, value: Any, check: Any, about: ValidationInfo) -> Any:
        if flags_of(cls)[str(about.field_name)].per_source and isinstance(value, list | tuple):
            return list(map(check, value))
        return check(value)

    @model_validator(mode="after")
    def _check_cut(self) -> "ReadOptions":
        if self.intervals is not None and self.window_ms is not None:
            raise ValueError(
                f"A recording is cut by {option('intervals')} or by {option('window_ms')}, "
                "not by both."
            )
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
