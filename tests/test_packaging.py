import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]
FOLDERS = {"lava_rsnn": "", "analysis": "lava_rsnn/", "processes": "lava_rsnn/"}
EDITOR_STUBS = {"lava_rsnn/analysis.pyi", "lava_rsnn/processes.pyi"}


def test_the_wheel_holds_every_source_file(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in "pyproject.toml", "setup.py", "lava_rsnn.pth", "README.md", "LICENSE":
        shutil.copy(ROOT / name, tmp_path)
    sources = {
        prefix + path.relative_to(tmp_path).as_posix()
        for folder, prefix in FOLDERS.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)

    names = ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist()
    assert {name for name in names if name.startswith("lava_rsnn/")} == sources - EDITOR_STUBS
    assert any(name.endswith("purelib/lava_rsnn.pth") for name in names)
