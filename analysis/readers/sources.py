"""One way in for every spike format."""

import os

from ..trace_file import read_trace_file
from ..traces import Traces


def read_traces(source: str | os.PathLike[str]) -> Traces:
    """Read a trace file."""
    return read_trace_file(source)
