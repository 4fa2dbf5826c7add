import json

import pytest


@pytest.fixture(scope="session")
def study_file(tmp_path_factory, patterns, small_recipe):
    """A small study of labelled spikes that lie beside it. Tests append their own settings."""
    folder = tmp_path_factory.mktemp("study")
    patterns.save(folder / "patterns.h5")
    settings = small_recipe | {"data.name": "spikes", "data.path": "patterns.h5"}
    lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items()]
    (folder / "study.toml").write_text("".join(lines))
    return folder / "study.toml"
