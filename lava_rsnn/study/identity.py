"""A hash of a user's model, which is the same in every run until its code or its values change."""

import inspect
import sys
import sysconfig
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_BOOKKEEPING = (
    "_abc_impl",
    "__firstlineno__",
    "__doc__",
    "__dataclass_fields__",
    "__protocol_attrs__",
    "__slotnames__",
)


def object_fingerprint(value: Any) -> str:
    return str(_Hasher().hash(value))


class _Hasher(NumpyHasher):
    """Pickling names a function or a class. The user's own are taken apart instead.

    That covers scripts and notebooks, and the globals that their code refers to.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fast, self._seen = True, set[int]()  # Without a memo, equal values hash alike.

    def save(self, value: Any) -> None:
        if not isinstance(value, str | bytes | int | float | tuple | type(None)):
            if id(value) in self._seen:
                return super().save("within itself")
            self._seen.add(id(value))
        super().save(_taken_apart(value))
        self._seen.discard(id(value))


def _taken_apart(value: Any) -> Any:
    if isinstance(value, ModuleType):
        file = getattr(value, "__file__", None)
        own = file and _is_users(value.__name__) and Path(file).read_bytes()
        return value.__name__, own or str(getattr(value, "__version__", ""))
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, FunctionType | type):
        return _definition(value) if _is_users(value.__module__) else _name(value)
    if isinstance(value, staticmethod | classmethod | property):
        return (getattr(value, "fget", None) or value.__func__,)  # type: ignore[union-attr]
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if inspect.isdatadescriptor(value):
        return "descriptor"
    if hasattr(value, "py_func"):  # Compiled by Numba.
        return (value.py_func,)
    return value.detach().cpu().double().numpy() if hasattr(value, "detach") else value


def _definition(value: Any) -> tuple:
    if isinstance(value, type):
        members = {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING}
        return value.__qualname__, value.__bases__, members
    used = {
        name: value.__globals__[name] for name in _names(value.__code__) & value.__globals__.keys()
    }
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used


def _name(value: Any) -> tuple:
    package = sys.modules.get(str(value.__module__).partition(".")[0])
    return value.__module__, value.__qualname__, str(getattr(package, "__version__", ""))


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(module: str | None) -> bool:
    package = str(module).partition(".")[0]
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    is_ours = package == "lava_rsnn" or package in sys.stdlib_module_names - {"__main__"}
    return not (is_ours or (file.startswith(_INSTALLED) and module != "__main__"))
