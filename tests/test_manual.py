"""The manual's commands and code, and the examples, run as they are written."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import tomli

from lava_rsnn import StudySettings
from lava_rsnn.processes import has_lava

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(python|bash|toml title="(.+?)")\n(.*?)^```$', re.DOTALL | re.MULTILINE)
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if BLOCK.search(page.read_text("utf-8"))]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def skip_without_lava(script):
    if re.search(r"^(from|import) lava\b|import_lava|\"lava\"", script, re.M) and not has_lava():
        pytest.skip("Lava is not installed")


def run(script, folder):
    skip_without_lava(script)
    (folder / "script.py").write_text(script, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    """Python and bash blocks run, and a TOML block with a title becomes that file."""
    steps = ["import pathlib as _pathlib, subprocess as _subprocess"]
    for kind, title, code in blocks(page):
        if title:
            code = f"_pathlib.Path({title!r}).write_text({code!r}, encoding='utf-8')"
        elif kind == "bash":
            code = f"_subprocess.run(['bash', '-euc', {code!r}], check=True)"
        steps.append(code)
    run("\n".join(steps), tmp_path)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_runs_as_a_notebook_and_draws_each_of_its_pictures(page, tmp_path):
    pytest.importorskip("jupytext", reason="the docs group is not installed")
    skip_without_lava(page.read_text("utf-8"))
    pictures = runpy.run_path(ROOT / "docs/tutorials/draw.py")["pictures"](page, tmp_path)
    assert set(pictures) == set(page.parent.glob(f"images/{page.stem}-*.png")) != set()


def test_the_reference_has_each_public_name_that_the_manual_uses():
    listed = re.findall(r"^::: ([\w.]+)\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert all(name in import_module(package).__all__ for package, name in listed)

    public = {name for package, _ in listed for name in import_module(package).__all__}
    code = "".join(block[2] for page in PAGES + TUTORIALS for block in blocks(page))
    used = public & set(re.findall(r"(?:lava_rsnn\.|analysis\.|[ (\[\n])(\w+)\(", code))
    assert used <= {name for _, name in listed}


def test_the_listed_settings_are_all_the_defaults():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    listed = tomli.loads(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert listed == StudySettings().model_dump(mode="json", exclude_none=True)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(path, tmp_path):
    shutil.copy(ROOT / "examples/loihi.toml", tmp_path)
    run(path.read_text("utf-8"), tmp_path)
