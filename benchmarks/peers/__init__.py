"""Peers that run in an environment of their own, so these modules never import lava_rsnn."""

import os


def chosen(peers):
    """The first item of `peers`, which is the fastest, or all with `BENCHMARK_PEERS=all`."""
    return list(peers.items())[: None if os.environ.get("BENCHMARK_PEERS") == "all" else 1]
