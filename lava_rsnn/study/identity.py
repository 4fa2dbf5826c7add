"""A hash of a user's model, which is the same in every run until its code or its values change.

Pickling only names a function, a class or a module. The user's own are taken apart instead, with
the globals that their code refers to, so that scripts and notebooks are covered too.
"""

import dis
import inspect
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from lava_rsnn.foundation.fingerprints import syntax_fingerprint

_BOOKKEEPING = (
    "_abc_impl",
    "__firstlineno__",
    "__doc__",
    "__dataclass_fields__",
    "__protocol_attrs__",
    "__pydantic",
    "__signature__",
    "__slotnames__",
)


def object_fingerprint(value: Any) -> str:
    """Of any value. What cannot be pickled, such as an open file, counts by its type alone."""
    hasher = _Hasher()
    hasher.waiting.append(value)
    while hasher.waiting:
        hasher.save(hasher.waiting.popleft())
    return str(hasher.hash(None))


class _Hasher(NumpyHasher):
    """Reads each object once. Definitions wait their turn, as their chains can be very long."""

    def __init__(self) -> None:
        super().__init__()
        self.fast = True  # Without pickle's own memo, equal texts and tuples hash alike.
        self.waiting: deque[Any] = deque()
        self._seen: dict[int, tuple[int, Any]] = {}  # Holding each object keeps its id its own.

    def save(self, value: Any) -> None:
        if value is None or type(value) in (str, bytes, bool, int, float, tuple):
            return super().save(value)
        if id(value) in self._seen:
            return super().save(("as before", self._seen[id(value)][0]))
        self._seen[id(value)] = len(self._seen), value
        if isinstance(value, FunctionType | type | ModuleType):
            self.waiting.append(_definition(value))
            return super().save("defined below")
        try:
            super().save(_picklable(value))
        except Exception:  # Each kind of handle refuses with an error of its own.
            super().save(type(value).__qualname__)


def _picklable(value: Any) -> Any:
    """What stands for an object that pickle would refuse, only name, or tell by its address."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, property):
        return value.fget, value.fset
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if "__wrapped__" in getattr(value, "__dict__", ()):  # Cached, or compiled by Numba.
        return (value.__wrapped__,)
    if isinstance(value, staticmethod | classmethod):
        return (value.__func__,)
    if torch := sys.modules.get("torch"):
        if isinstance(value, torch.Tensor):
            content = value.detach().cpu().to_dense().contiguous().flatten().view(torch.uint8)
            return str(value.dtype), tuple(value.shape), value.requires_grad, content.numpy()
        if isinstance(value, torch.jit.ScriptFunction | torch.jit.ScriptModule):
            return str(value.inlined_graph), getattr(value, "state_dict", dict)()
    return value


def _definition(value: FunctionType | type | ModuleType) -> tuple:
    if isinstance(value, ModuleType):
        return value.__name__, _source(value) if _is_users(value.__name__) else _release(value)
    if isinstance(value, type):
        if not _is_users(value.__module__):
            return _name(value)
        members = {n: each for n, each in vars(value).items() if not n.startswith(_BOOKKEEPING)}
        return value.__qualname__, value.__bases__, members
    cells = []
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            cells.append(cell.cell_contents)
    if not _is_users(value.__globals__.get("__name__")):
        return _name(value), cells  # A library's decorator or factory keeps its arguments there.
    code = value.__code__
    constants = tuple(None if each is value.__doc__ else each for each in code.co_consts)
    defaults = value.__defaults__, value.__kwdefaults__
    return code.replace(co_consts=constants), defaults, cells, _referred_to(value)


def _referred_to(function: FunctionType) -> list[Any]:
    """The globals that it reads, the user's modules that it imports, and what it takes of those."""
    instructions, scope = list(_instructions(function.__code__)), function.__globals__
    read = {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    found = [scope[name] for name in sorted(read & scope.keys())]
    found += _imported(instructions, scope.get("__package__"))
    names = sorted({each.argval for each in instructions if each.opcode in dis.hasname})
    opened = set()
    for each in found:  # It grows meanwhile, by the members of modules.
        if isinstance(each, ModuleType) and each not in opened and _is_users(each.__name__):
            opened.add(each)
            found += [vars(each)[name] for name in names if name in vars(each)]
    return found


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _imported(instructions: list[dis.Instruction], package: str | None) -> Iterator[ModuleType]:
    """An import statement loads its number of leading dots and its names, and then the module."""
    for place, statement in enumerate(instructions):
        if statement.opname == "IMPORT_NAME":
            dots, names = instructions[place - 2 : place]
            with suppress(ImportError, ValueError):  # The model itself says so, if it gets there.
                module = resolve_name("." * dots.argval + statement.argval, package)
                if _is_users(module):
                    yield __import__(module, fromlist=names.argval or ())


def _source(module: ModuleType) -> str:
    file = Path(getattr(module, "__file__", None) or "")
    return syntax_fingerprint(file.read_bytes()) if file.suffix == ".py" and file.is_file() else ""


def _name(value: FunctionType | type) -> tuple:
    package = sys.modules.get(str(value.__module__).partition(".")[0])
    return value.__module__, value.__qualname__, _release(package)


def _release(package: ModuleType | None) -> str:
    return str(getattr(package, "__version__", ""))


def _is_users(module: str | None) -> bool:
    """Whether it is neither ours, nor Python's, nor installed."""
    package = str(module).partition(".")[0]
    if package == "__main__":
        return True
    if package == "lava_rsnn" or package in sys.stdlib_module_names:
        return False
    found = sys.modules.get(package)
    spec = getattr(found, "__spec__", None) if found else find_spec(package)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return not any({"site-packages", "dist-packages"} & set(Path(each).parts) for each in places)
