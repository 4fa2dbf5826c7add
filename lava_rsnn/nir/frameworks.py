"""What the numbers of a spiking node mean, which depends on the framework that wrote them.

Each framework steps a neuron as

    I ← a·I + input        v ← v + (1 − b)·(v_leak − v) + g·I

but each writes the decays `a` and `b` and the gain `g` as other values of τ, `r` and `w_in`.
"""

import warnings
from typing import Literal, NamedTuple, get_args

import nir
import numpy as np

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.foundation.errors import InputError, option

Framework = Literal["nir", "snntorch", "norse", "sinabs", "rockpool"]

USUAL_STEP_S = {"snntorch": 1e-4, "norse": 1e-3, "sinabs": 1e-3, "rockpool": 1e-3}
"""snnTorch's is fixed, Norse's and Rockpool's are defaults, and Sinabs counts in steps."""

NO_DECAY = 1e-6
"""A smaller decay is taken as none. Single precision puts τ = dt this far to either side."""

_CAVEATS = {
    "norse": "Norse's, whose time constants are multiplied by the step",
    "sinabs": "Sinabs's, whose time constants are in steps. Its neurons reset to 0 and fire once a "
    "step, which Sinabs's do only if told to",
    "rockpool": "Rockpool's. Its neurons reset to 0 and fire once a step, unlike Rockpool's own",
}


class Step(NamedTuple):
    """`a`, `b` and `g`, and the voltage at the start, each with one value a neuron."""

    synapse_decay: np.ndarray
    membrane_decay: np.ndarray
    gain: np.ndarray
    start: np.ndarray


def origin(
    graph: FlatGraph, names: list[str], framework: Framework | None, dt_s: float | None
) -> tuple[Framework, float]:
    """The framework and the step: as given, or as these populations show them."""
    if framework not in (None, *get_args(Framework)):
        raise InputError(f"The framework is one of {', '.join(get_args(Framework))}.")
    if graph.OWN_KEY in graph.metadata:
        return "nir", dt_s or float(graph.metadata["dt"])
    leaky = [name for name in names if not isinstance(graph.nodes[name], nir.IF)]
    if not leaky:
        return "nir", dt_s or USUAL_STEP_S["sinabs"]
    if framework is None:
        tau_s = np.concatenate([_membrane_tau(graph, name) for name in leaky])
        framework = _recognised(tau_s, np.concatenate([graph.values(n, "r") for n in leaky]), dt_s)
        if framework in _CAVEATS:
            warnings.warn(
                f"This graph was read as {_CAVEATS[framework]}. To say where it is from, give "
                f"{option('framework')}.",
                stacklevel=3,
            )
    if framework == "nir" and dt_s is None:
        raise InputError(
            "This graph does not tell the time step that it was made for: give dt_ms. If it is "
            "from Norse, that is 1 by default."
        )
    return framework, dt_s or USUAL_STEP_S[framework]


def step_of(graph: FlatGraph, name: str, framework: Framework, dt_s: float) -> Step:
    """How the neurons of a `LIF`, `CubaLIF` or `IF` node take a step."""
    r, w_in = graph.values(name, "r"), graph.values(name, "w_in", 1)
    zero, has_synapse = np.zeros(len(r)), isinstance(graph.nodes[name], nir.CubaLIF)
    if isinstance(graph.nodes[name], nir.IF):
        return Step(zero, zero + 1, r, zero)
    unit_s = {"snntorch": USUAL_STEP_S["snntorch"], "norse": dt_s**2, "sinabs": 1}
    taus = [_membrane_tau(graph, name), *([graph.values(name, "tau_syn")] if has_synapse else [])]
    with np.errstate(all="ignore"):
        leaks = unit_s.get(framework, dt_s) / np.array(taus)
        gains = np.array([r, w_in][: len(taus)]) * leaks
    if framework == "snntorch":
        # It writes τ = dt / (1 − β) for any β that it has learned, and runs with β within 0 and 1.
        decays, gain = np.clip(1 - leaks, 0, 1), np.where(leaks == 0, 1, gains).prod(axis=0)
    elif framework in ("sinabs", "rockpool"):
        _check_taus(name, taus, leaks >= 0, "positive")
        decays = np.exp(-leaks)
        gain = 1 - decays[0] if framework == "sinabs" else decays[1:].prod(axis=0)
    else:
        hint = f"; if it is from Norse, give {option('framework', 'norse')}" * (framework == "nir")
        valid = (leaks > 0) & (leaks <= 1 + NO_DECAY)
        _check_taus(name, taus, valid, f"finite and at least the step of {1000 * dt_s:g} ms", hint)
        decays, gain = 1 - leaks, gains[0] if framework == "norse" else gains.prod(axis=0)
    decays = np.where(decays < NO_DECAY, 0, decays)
    start = graph.values(name, "v_leak") if framework == "norse" else zero
    return Step(decays[1] if has_synapse else zero, decays[0], gain, start)


def _recognised(tau_s: np.ndarray, r: np.ndarray, dt_s: float | None) -> Framework:
    """snnTorch and Rockpool show in `r`; Norse and Sinabs in a τ that could not be in seconds."""
    fixed_s, step_s = USUAL_STEP_S["snntorch"], dt_s or USUAL_STEP_S["rockpool"]
    if np.isclose(dt_s or fixed_s, fixed_s) and np.allclose(r, tau_s / fixed_s):
        return "snntorch"
    if tau_s.min() > 0 and np.allclose(r, tau_s / step_s * np.exp(-step_s / tau_s), atol=0):
        return "rockpool"
    if np.all(r == 1) and step_s <= 0.01 and tau_s.min() >= 1:
        return "sinabs"
    if np.all(r == 1) and dt_s and dt_s <= 1e-3 and tau_s.max() < dt_s * (1 - NO_DECAY):
        return "norse"
    return "nir"


def _membrane_tau(graph: FlatGraph, name: str) -> np.ndarray:
    return graph.values(name, "tau_mem" if isinstance(graph.nodes[name], nir.CubaLIF) else "tau")


def _check_taus(name: str, taus: list, valid: np.ndarray, expected: str, hint: str = "") -> None:
    if not valid.all():
        raise InputError(
            f"The time constants of '{name}' must be {expected}, and they run from "
            f"{1000 * np.min(taus):g} to {1000 * np.max(taus):g} ms{hint}."
        )
