"""What `pyproject.toml` cannot say: packages from three folders, and `lava_rsnn.pth`."""

from pathlib import Path

from setuptools import Distribution, setup

FOLDERS = {
    "lava_rsnn": "lava_rsnn",
    "lava_rsnn.analysis": "analysis",
    "lava_rsnn.processes": "processes",
}


class WithDataFiles(Distribution):
    has_data = Distribution.has_data_files  # The name by which an editable install asks.


setup(
    distclass=WithDataFiles,
    data_files=[("../purelib", ["lava_rsnn.pth"])],
    package_dir=FOLDERS,
    packages=[
        ".".join([package, *path.parent.relative_to(folder).parts])
        for package, folder in FOLDERS.items()
        for path in Path(folder).rglob("__init__.py")
    ],
)
