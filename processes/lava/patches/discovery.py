"""Which models Lava's compiler may choose from for a process."""

from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

import numpy as np
from lava.magma.compiler.compiler_graphs import ProcGroupDiGraphs
from lava.magma.core.decorator import implements, requires
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.process import AbstractProcess
from lava.magma.core.resources import CPU
from lava.magma.core.sync.protocols.loihi_protocol import LoihiProtocol

_MODELS: list[Any] = []
_FIXED_POINT_ONLY: WeakSet[AbstractProcess] = WeakSet()


def model_of(process: type[AbstractProcess], variables: Iterable[str] = ()) -> Callable[[Any], Any]:
    """Declare a model of `process` and of its subclasses, with the names of its variables."""

    def declare(model: Any) -> Any:
        for name in variables:
            setattr(model, name, LavaPyType(float, float))
        _MODELS.append(implements(proc=process, protocol=LoihiProtocol)(requires(CPU)(model)))
        return _MODELS[-1]

    return declare


def forbid_floating_point(process: AbstractProcess) -> None:
    """Keep any run configuration from choosing a floating-point model for this one process."""
    _FIXED_POINT_ONLY.add(process)


def _find_models(proc: AbstractProcess) -> list[type]:
    declared = [model for model in _MODELS if isinstance(proc, model.implements_process)]
    models = list(declared or _search_for_models(proc))
    if proc in _FIXED_POINT_ONLY:
        return [model for model in models if "floating_pt" not in getattr(model, "tags", ())]
    return models


def _select_model(proc: AbstractProcess, models: list[type], run_cfg: Any) -> type:
    """Refuse a model that takes integers from a process which says why it has none to send."""
    model = _select_by_configuration(proc, models, run_cfg)
    for port in proc.in_ports:
        if np.issubdtype(getattr(getattr(model, port.name, None), "d_type", float), np.integer):
            for source in port.get_src_ports():
                if reason := getattr(source.process, "sends_no_integers", None):
                    raise ValueError(
                        f"{type(proc).__name__} is to run in fixed point, but {reason}"
                    )
    return model


_select_by_configuration = ProcGroupDiGraphs._select_proc_models
ProcGroupDiGraphs._select_proc_models = staticmethod(_select_model)

# Lava looks for a process's models by executing every file beside it as a top-level module, which
# is slow and breaks relative imports. Ours are declared, so they are spared the search.
_search_for_models = ProcGroupDiGraphs._find_proc_models
ProcGroupDiGraphs._find_proc_models = staticmethod(_find_models)
