"""`lava-rsnn export`."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lava_rsnn.foundation.errors import InputError

from .flags import DATA_SPELLINGS, with_flags
from .terminal import note, print_table, say, track

if TYPE_CHECKING:
    from lava_rsnn.datasets.dataset import Dataset
    from lava_rsnn.network.network import Network


class Target(str, Enum):
    loihi2 = "loihi2"
    nir = "nir"


def _loihi(text: str, *flags: str, placeholder: str | None = None) -> Any:
    return typer.Option(*flags, metavar=placeholder, help=text, rich_help_panel="For loihi2")


_OUT = typer.Option(help="A folder for loihi2, or a file for nir. By default, beside the network.")
_OVERWRITE = typer.Option("--overwrite", help="Replace the export's files if they exist.")
_APPROXIMATE = typer.Option(
    "--approximate", help="Replace winner-take-all and refractory periods by inhibition."
)
_DATASET = typer.Option(metavar="NAME", help="The kind of data, if the network does not name it.")
_DATA = typer.Option(metavar="DIR", help="Where the network's data are now.")
_CLASSES = _loihi("Group the time constants into this many classes; 4.", placeholder="K")
_CHECK = _loihi("Run this many stimuli on stock Lava too; 2.", placeholder="N")
_CHIP = _loihi("Run those stimuli on a chip. Needs lava-loihi.", "--chip")
_FRAMEWORK = typer.Option(
    metavar="NAME",
    help="snntorch or norse: a graph for its step, which takes delayed copies of the input.",
    rich_help_panel="For nir",
)
_DT = typer.Option(metavar="MS", help="The step to run the graph at.", rich_help_panel="For nir")


@with_flags(also=DATA_SPELLINGS)
def export(
    network: Annotated[Path, typer.Argument(help="A network file, such as a study writes.")],
    *,
    target: Annotated[Target, typer.Option(help="Stock Lava in fixed point, or a NIR graph.")],
    out: Annotated[Path | None, _OUT] = None,
    overwrite: Annotated[bool, _OVERWRITE] = False,
    approximate: Annotated[bool, _APPROXIMATE] = False,
    dataset: Annotated[str | None, _DATASET] = None,
    data: Annotated[Path | None, _DATA] = None,
    classes: Annotated[int | None, _CLASSES] = None,
    check: Annotated[int | None, _CHECK] = None,
    chip: Annotated[bool | None, _CHIP] = None,
    framework: Annotated[str | None, _FRAMEWORK] = None,
    dt: Annotated[float | None, _DT] = None,
) -> None:
    """Take a trained network to Loihi 2, with a report of how it fits, or to NIR."""
    from lava_rsnn.network.network import read_network

    for_loihi = _given(classes=classes, check=check, chip=chip)
    for_nir = _given(dt=dt, framework=framework)
    if misplaced := list(for_loihi if target is Target.nir else for_nir):
        raise InputError(f"--{misplaced[0]} does not apply to --target {target.value}.")
    if target is Target.nir and (dataset or data) and not approximate:
        raise InputError("--target nir uses data only with --approximate.")
    trained = read_network(network)
    options = {"approximate": approximate, "track": track}
    if target is Target.nir:
        out = out or network.with_suffix(".nir")
        if out.exists() and out.samefile(network):
            raise InputError(f"{out} is the network itself; choose another --out.")
        other = _other_data(trained, dataset, data)
        _to_nir(trained, out, overwrite, dt_ms=dt, framework=framework, dataset=other, **options)
    else:
        out = out or network.with_name(f"{network.stem}-loihi2")
        _to_loihi(trained, out, overwrite, dataset, data, **options, **for_loihi)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _to_nir(network: "Network", out: Path, overwrite: bool, **options: Any) -> None:
    from lava_rsnn.analysis import FlatGraph
    from lava_rsnn.nir.writing import write_nir

    metadata = write_nir(network, out, overwrite=overwrite, **options).metadata
    own = metadata[FlatGraph.OWN_KEY]
    say(
        f"{out}: {network.circuit.n_neurons} CubaLIF neurons, to be run in Euler steps of "
        f"{1000 * metadata['dt']:g} ms. Its output is their spikes; the readout is in its metadata."
    )
    if any(delays := own.get("input_delays", ())):
        say(
            f"Its input is the {network.circuit.n_inputs} channels, delayed by each of "
            f"{', '.join(map(str, delays))} steps in turn, as lava_rsnn.nir_input makes it."
        )
    elif network.circuit.delay_steps.any():
        say("It has Delay nodes, which snnTorch and Norse cannot run: for those, give --framework.")
    if own["changes"]:
        say(own["changes"])


def _to_loihi(
    network: "Network",
    out: Path,
    overwrite: bool,
    dataset: str | None = None,
    data: Path | None = None,
    **options: Any,
) -> None:
    from lava_rsnn.foundation.storage import check_folder
    from lava_rsnn.loihi.fit import export_loihi
    from lava_rsnn.report.fit_page import FILE_NAMES, answer, tables, write_fit

    check_folder(out, overwrite, FILE_NAMES)
    fit = export_loihi(network, _other_data(network, dataset, data), **options)
    for title, table in tables(fit).items():
        print_table(table, title)
    for paragraph in ["\n".join(fit.changes), *answer(fit)]:
        say(f"\n{paragraph}")
    note(f"Report: {write_fit(fit, out, overwrite=overwrite)}")
    if fit.check and fit.check.differing:
        raise typer.Exit(1)


def _other_data(network: "Network", name: str | None, path: Path | None) -> "Dataset | None":
    """The network's own settings and split, with whatever the flags change."""
    from lava_rsnn.datasets.loading import load_dataset

    chosen = network.data if network.data and name in (None, network.data.name) else name
    if chosen is None or not (name or path):
        return None
    return load_dataset(chosen, track=track, **_given(path=path))
