"""A Loihi fit in words, tables and files."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from lava_rsnn.foundation.storage import check_folder, write_text
from lava_rsnn.loihi.fit import LoihiFit
from lava_rsnn.loihi.fixed_point import INPUT_BITS, MAX_DELAY, STATE_BITS
from lava_rsnn.loihi.resources import CORES_PER_CHIP
from lava_rsnn.processes import LAVA_INSTALL, has_lava

from .page import render_page
from .representation_figures import raster_figure

FILE_NAMES = ("fit.html", "fit.json", "loihi.h5", "floating_point.h5", "fixed_point.h5")
FORMAT_VERSION = 1


def write_fit(fit: LoihiFit, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Write `fit.html`, `fit.json`, `loihi.h5`, `floating_point.h5` and `fixed_point.h5`.

    Args:
        fit: From `export_loihi`.
        folder: Where to write. If any of the files exists there, nothing is written.
        overwrite: Replace them instead.

    Returns:
        The path of `fit.html`.
    """
    rasters = dict(zip(("floating point", "fixed point"), fit.traces, strict=True))
    page = render_page(
        "fit.html", fit=fit, answer=answer(fit), tables=tables(fit), rasters=raster_figure(rasters)
    )
    check_folder(Path(folder), overwrite, FILE_NAMES)
    paths = [Path(folder, name) for name in FILE_NAMES]
    write_text(paths[0], page)
    write_text(paths[1], fit_json(fit))
    fit.network.save(paths[2])
    for path, traces in zip(paths[3:], fit.traces, strict=True):
        traces.save(path)
    return paths[0]


def fit_json(fit: LoihiFit) -> str:
    record = {
        "format_version": FORMAT_VERSION,
        "model": fit.model,
        "dataset": fit.dataset,
        "dt_ms": fit.network.circuit.dt_ms,
        "accuracy": asdict(fit.accuracy),
        "rtd": _divergences(fit),
        "classes": [asdict(each) for each in fit.classes],
        "bits": {name: {"used": used, "available": room} for name, used, room in _bit_widths(fit)},
        "estimated_cores": fit.cores,
        "synaptic_operations_per_stimulus": fit.synaptic_operations,
        "lava_check": asdict(fit.check) if fit.check else None,
        "changes": fit.changes,
    }
    return json.dumps(record, indent=2)


def answer(fit: LoihiFit) -> list[str]:
    """What the export costs, what it needs, and what was checked."""
    accuracy, chips = fit.accuracy, -(-fit.cores // CORES_PER_CHIP)
    return [
        f"Accuracy on {accuracy.n_test:,} test stimuli is {accuracy.floating_point:.1%} in "
        f"floating point, and {accuracy.refitted:.1%} in fixed point with the readout refitted "
        f"({accuracy.fixed_point:.1%} with the original one).",
        f"It takes an estimated {fit.cores:,} of the {chips * CORES_PER_CHIP:,} cores of "
        f"{'one chip' if chips == 1 else f'{chips} chips'}, and {fit.synaptic_operations:,.0f} "
        f"synaptic operations a stimulus. A step stands for {fit.network.circuit.dt_ms:g} ms.",
        _check_sentence(fit),
    ]


def tables(fit: LoihiFit) -> dict[str, pd.DataFrame]:
    """By title."""
    divergences = [
        (d["distance"], f"{d['rtd']:.2f}", f"{d['chance']:.2f}") for d in _divergences(fit)
    ]
    classes = pd.DataFrame(fit.classes).round(2)
    classes.insert(0, "class", classes.index)
    names = {"tau_synapse_ms": "τ synapse, ms", "tau_membrane_ms": "τ membrane, ms"}
    names |= {"longest_delay": "longest delay, steps", "cores": "cores, estimated"}
    return {
        f"RTD between the floating-point and fixed-point spikes of {fit.traces[0].n_trials} "
        "stimuli": pd.DataFrame(
            divergences or [("any", "undefined: too few stimuli differ", "")],
            columns=["distance", "RTD", "by chance"],
        ),
        "Neuron classes": classes.rename(columns=names),
        "Bit widths": pd.DataFrame(_bit_widths(fit), columns=["value", "used", "available"]),
    }


def _divergences(fit: LoihiFit) -> list[dict]:
    return [
        {
            "distance": each.distance,
            "rtd": each.rtd.value,
            "chance": each.chance and each.chance.level,
        }
        for each in fit.divergences
    ]


def _bit_widths(fit: LoihiFit) -> list[tuple[str, int, int]]:
    circuit = fit.network.circuit
    levels = [abs(p.weights.data).max(initial=0) >> p.exponent for p in circuit.projections()]
    return [
        ("weight", int(max(levels)).bit_length(), 8),
        ("delay", max(circuit.longest_delays).bit_length(), MAX_DELAY.bit_length()),
        ("decay", int(max(circuit.du.max(), circuit.dv.max())).bit_length(), 12),
        ("threshold", int(circuit.vth.max()).bit_length(), 17),
        ("input of a step", fit.bits.input, INPUT_BITS),
        ("current", fit.bits.current, STATE_BITS),
        ("voltage", fit.bits.voltage, STATE_BITS),
    ]


def _check_sentence(fit: LoihiFit) -> str:
    if fit.check is None:
        remedy = "" if has_lava() else f" Lava is not installed; add it with: {LAVA_INSTALL}"
        return f"Not checked on Lava or a chip: all figures are the integer reference's.{remedy}"
    check = fit.check
    stimuli = f"{check.stimuli} test {'stimulus' if check.stimuli == 1 else 'stimuli'}"
    where = "the chip" if check.platform == "chip" else "Lava's bit-accurate models"
    outcome = (
        f"{check.differing:,} spikes DIFFER from the integer reference's {check.spikes:,}"
        if check.differing
        else f"all {check.spikes:,} spikes match the integer reference"
    )
    caveat = "" if check.platform == "chip" else " Nothing was run on a chip."
    return f"On {where}, over {stimuli}, {outcome}, which gives the other figures.{caveat}"
