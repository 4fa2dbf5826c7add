"""The `cpu` back end: the event-driven engine, in this process."""

from lava_rsnn.processes import learn, simulate

__all__ = ["check_available", "learn", "simulate"]


def check_available() -> None:
    """Every machine has a CPU."""
