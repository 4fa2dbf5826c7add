"""Installs `lava_rsnn.pth` into site-packages, which `pyproject.toml` alone cannot do."""

from setuptools import Distribution, setup


class WithDataFiles(Distribution):
    has_data = Distribution.has_data_files  # The name by which an editable install asks.


setup(distclass=WithDataFiles, data_files=[("../purelib", ["lava_rsnn.pth"])])
