from inspect import signature

import nir
import pytest


@pytest.fixture
def saved(tmp_path):
    """Write a graph. NIR compresses from 1.0.8 on, which fails on one value for a whole layer."""
    options = {"compression": None} if "compression" in signature(nir.write).parameters else {}

    def save(graph):
        nir.write(tmp_path / "graph.nir", graph, **options)
        return tmp_path / "graph.nir"

    return save
