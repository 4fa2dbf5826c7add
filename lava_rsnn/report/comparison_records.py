"""A comparison for scripts: JSON and CSV, at full precision."""

import json
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from lava_rsnn.analysis import Comparison, GroupDivergence, Pair, Representation

from .tables import csv_text

BAR_COLUMNS = "close_in apart_in stimulus_1 stimulus_2 label_1 label_2 birth death length"


def results_json(comparison: Comparison) -> str:
    layers, ensemble = comparison.layers, comparison.ensemble
    results = {
        **asdict(comparison.design),
        "rtd": comparison.rtd,
        "cka": comparison.cka,
        "rsa": comparison.rsa,
        "n_stimuli": len(comparison.stimuli),
        "n_shared_stimuli": comparison.n_shared,
        "matched_by": comparison.stimuli.matched_by,
        **comparison.options.model_dump(exclude={"distance"}),
        "distance": comparison.options.distance_name,
        "answer": comparison.answer,
        "notes": comparison.notes,
        "sources": [_source_record(each) for each in comparison.representations],
        "pairs": [
            _pair_record(pair, comparison)
            | {"bars": list(map(asdict, pair.bars)), "classes": list(map(asdict, pair.classes))}
            for pair in comparison.pairs
        ],
        "group_tests": [_group_record(each) for each in comparison.groups],
        "time_course": list(map(asdict, comparison.time_course)),
        "ensemble": ensemble and asdict(ensemble),
        "between_layers": layers and asdict(layers),
        "version": version("lava-rsnn"),
    }
    return json.dumps(results, indent=2, allow_nan=False, default=lambda array: array.tolist())


def pairs_csv(comparison: Comparison) -> str:
    return csv_text(pd.DataFrame([_pair_record(pair, comparison) for pair in comparison.pairs]))


def bars_csv(comparison: Comparison) -> str:
    rows = [
        (b.close_in, b.apart_in, *b.stimuli, *(b.labels or ("", "")), b.birth, b.death, b.length)
        for pair in comparison.pairs
        for b in pair.bars
    ]
    return csv_text(pd.DataFrame(rows, columns=BAR_COLUMNS.split()))


def _group_record(pair: GroupDivergence) -> dict[str, Any]:
    """The test that decides stands at the top, with the others within."""
    record = asdict(pair)
    return (
        (record.pop("code") or {})
        | {"conclusion": pair.conclusion, "differ": pair.conclusion == "differ"}
        | record
    )


def _source_record(source: Representation) -> dict[str, Any]:
    network, traces = source.network, source.traces
    return {
        "name": source.name,
        "n_stimuli": source.n_stimuli_read,
        "duration_ms": network and network.duration_ms,
        "n_neurons": network and network.n_neurons,
        "n_neurons_compared": traces and traces.n_neurons,
        "silent_share": traces and traces.silent_share,
        "neighbour_accuracy": source.neighbour_accuracy,
        "reliability": source.reliability and asdict(source.reliability),
        "repeats": source.repeats,
        "noise_ceiling": source.ceiling and asdict(source.ceiling),
    }


def _pair_record(pair: Pair, comparison: Comparison) -> dict[str, Any]:
    cell = tuple(map(comparison.names.index, pair.names))
    return {
        "first": pair.names[0],
        "second": pair.names[1],
        "n_stimuli": len(comparison.stimuli),
        "rtd": pair.rtd.value,
        "rtd_low": pair.rtd.low,
        "rtd_high": pair.rtd.high,
        "rtd_first_to_second": pair.barcodes[0].total_length,
        "rtd_second_to_first": pair.barcodes[1].total_length,
        "chance": pair.chance and pair.chance.level,
        "p_value": pair.chance and pair.chance.p_value,
        "p_adjusted": pair.chance and pair.chance.p_adjusted,
        "symmetric_rtd": pair.symmetric_rtd,
        "batched_rtd": pair.batched_rtd,
        "rtd_lite": pair.rtd_lite,
        "higher_rtd": pair.higher_rtd,
        "cka": comparison.cka[cell],
        "rsa": comparison.rsa[cell],
    }
