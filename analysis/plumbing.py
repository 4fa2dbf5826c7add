"""The parts of the foundation that users of the analysis import from it."""

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import atomic_path, read_arrays, stored_kind, write_arrays
from lava_rsnn.foundation.threads import thread_count, thread_map

__all__ = [
    "InputError",
    "Track",
    "atomic_path",
    "read_arrays",
    "stored_kind",
    "thread_count",
    "thread_map",
    "untracked",
    "write_arrays",
]
