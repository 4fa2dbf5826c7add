"""Datasets that are fetched when the user gives no folder."""

from pathlib import Path
from types import ModuleType

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.extras import import_extra

from .cache import cache_folder
from .settings import DataSettings


def import_tonic() -> ModuleType:
    return import_extra("tonic", "events", "Event-camera data and downloads")


def dataset_folder(settings: DataSettings, tonic_class: str, *downloads: dict[str, bool]) -> Path:
    """The user's folder, or else the one that tonic fills, called once with each of `downloads`."""
    if settings.path:
        return settings.path
    root = cache_folder() / "downloads"
    try:
        for options in downloads:
            getattr(import_tonic().datasets, tonic_class)(str(root), **options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{tonic_class} could not be downloaded ({error}); give its folder with "
            f"{option('path')}."
        ) from error
    return root / tonic_class
