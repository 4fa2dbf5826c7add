"""`lava-rsnn info`: what a file holds, and how it is read."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lava_rsnn.analysis import ReadOptions

from .flags import network_or_path, with_flags
from .terminal import say

if TYPE_CHECKING:
    from lava_rsnn.analysis import Description

LABELS_SHOWN = 20


@with_flags(ReadOptions)
def info(
    file: Annotated[Path, typer.Argument(help="Spikes, features, distances or a network.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    **options: Any,
) -> None:
    """Show what a file holds, and how it is read."""
    from lava_rsnn.analysis import describe

    description = describe(network_or_path(file), **options)
    if as_json:
        typer.echo(json.dumps(asdict(description)))
        return
    say(f"{file}: {description.format}")
    for name, value in _rows(description):
        say(f"  {name:<9} {value}")


def _rows(facts: "Description") -> Iterator[tuple[str, str]]:
    for name, count, n_silent in [
        ("trials", facts.n_trials, facts.n_silent_trials),
        ("neurons", facts.n_neurons, facts.n_silent_neurons),
        ("features", facts.n_features, None),
        ("blocks", facts.n_blocks, None),
    ]:
        if count is not None:
            yield name, f"{count} ({count - n_silent} with spikes)" if n_silent else str(count)
    if facts.n_spikes is not None:
        yield "window", f"0 to {facts.duration_ms:.10g} ms"
        yield "spikes", f"{facts.n_spikes} ({facts.rate_hz:.4g} Hz per neuron)"
        yield "silent", f"{facts.silent_share:.1%} of trains"
    if facts.n_trials is not None:
        yield "labels", _labels(facts.label_counts or {})
        ids = {None: "none", facts.n_trials: "one per trial"}
        yield "ids", ids.get(facts.n_stimuli, f"{facts.n_stimuli} stimuli, with repeats")
    if facts.columns:
        yield "columns", ", ".join(facts.columns)
    for column, values in facts.unit_columns.items():
        yield "units", f"{column}: {values}"
    if facts.n_synapses is not None:
        input_weights = "known" if facts.has_input_weights else "unknown"
        readout_weights = "known" if facts.has_readout_weights else "unknown"
        yield "synapses", str(facts.n_synapses)
        yield "weights", f"input {input_weights}, readout {readout_weights}"
    for note in facts.notes:
        yield "note", note


def _labels(counts: dict[str, int]) -> str:
    shown = [f"{label or 'unlabelled'} ({count})" for label, count in counts.items()]
    if len(shown) > LABELS_SHOWN:
        shown[LABELS_SHOWN:] = [f"and {len(shown) - LABELS_SHOWN} more"]
    return ", ".join(shown) or "none"
