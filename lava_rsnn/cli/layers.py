"""`lava-rsnn layers`: the five layers of a recurrent network."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lava_rsnn.analysis import ReadOptions

from .flags import network_or_path, with_flags
from .terminal import print_table, say

if TYPE_CHECKING:
    from lava_rsnn.analysis import Layers

ROLES = ("encoding", "toward the bottleneck", "bottleneck", "toward the readout", "decoding")
NEURONS_SHOWN = 20


@with_flags(ReadOptions, only=("population", "input_weights", "readout_weights"))
def layers(
    file: Annotated[
        Path, typer.Argument(help="A trace or network file, a NIR graph, or (post, pre) weights.")
    ],
    synapse_share: Annotated[
        float | None, typer.Option(help="The share of the synapses that count as strong.")
    ] = None,
    layer_share: Annotated[float, typer.Option(help="The share of the neurons in a layer.")] = 0.1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    **options: Any,
) -> None:
    """Find a network's five layers, and the skip connections between them."""
    from lava_rsnn.analysis import LAYER_NAMES, five_layers, read_wiring
    from lava_rsnn.foundation.errors import InputError

    wiring = read_wiring(network_or_path(file), **options)
    try:
        found = five_layers(wiring, synapse_share=synapse_share, layer_share=layer_share)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    if as_json:
        arrays = {name: found[name] for name in LAYER_NAMES}
        arrays |= {n: getattr(found, n) for n in ("connections", "skip_connections", "centrality")}
        typer.echo(json.dumps({name: array.tolist() for name, array in arrays.items()}))
        return
    say(f"{file}: {wiring.n_neurons} neurons, {found.synapses.nnz} strong synapses")
    _print_layers(found)
    if wiring.encoding is None:
        say("L1 and L2 need the input weights: give --input-weights.")
    if wiring.decoding is None:
        say("L4 and L5 need the readout weights: give --readout-weights.")


def _print_layers(found: "Layers") -> None:
    import pandas as pd

    from lava_rsnn.analysis import LAYER_NAMES

    members = [found[name] for name in LAYER_NAMES]
    lists = [
        " ".join(map(str, neurons[:NEURONS_SHOWN]))
        + " … (see --json)" * (len(neurons) > NEURONS_SHOWN)
        for neurons in members
    ]
    sizes = [len(neurons) for neurons in members]
    print_table(
        pd.DataFrame({"layer": LAYER_NAMES, "role": ROLES, "size": sizes, "neurons": lists})
    )
    connections = pd.DataFrame(found.connections, columns=[f"from {n}" for n in LAYER_NAMES])
    connections.insert(0, "to", LAYER_NAMES)
    n_skips = found.skip_connections.sum()
    print_table(connections, f"Strong synapses between layers; {n_skips} are skip connections")
