"""Datasets that are fetched when the user gives no folder. A folder is whole, or absent."""

import hashlib
import shutil
from functools import partial
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import ZipFile

from filelock import FileLock

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.extras import import_extra
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import writing

from .cache import cache_folder
from .settings import DataSettings

_MEGABYTE = 10**6
_PATIENCE_S = 60


class Archive(NamedTuple):
    """A ZIP file, which may hold further ones. `size` is for messages."""

    name: str
    url: str
    md5: str
    size: str = ""


_SHD = "https://zenkelab.org/datasets/{}"
_NMNIST = "https://data.mendeley.com/public-files/datasets/468j46mzdv/files/{}/file_downloaded"
# The archives and checksums are those that tonic 1.7 names.
ARCHIVES = {
    "shd": [
        Archive(name, _SHD.format(name), md5)
        for name, md5 in (
            ("shd_train.h5.zip", "f3252aeb598ac776c1b526422d90eecb"),
            ("shd_test.h5.zip", "1503a5064faa34311c398fb0a1ed0a6f"),
        )
    ],
    "nmnist": [
        Archive(name, _NMNIST.format(key), md5)
        for name, key, md5 in (
            (
                "train.zip",
                "39c25547-014b-4137-a934-9d29fa53c7a0",
                "20959b8e626244a1b502305a9e6e2031",
            ),
            (
                "test.zip",
                "05a4d654-7e03-4c15-bdfa-9bb2bcbea494",
                "69ca8762b2fe404d9b9bad1103e97832",
            ),
        )
    ],
    "cifar10dvs": [
        Archive(
            "CIFAR10DVS.zip",
            # The same file on figshare.com/ndownloader is served only to browsers.
            "https://api.figshare.com/v2/file/download/38023437",
            "ce3a4a0682dc0943703bd8f749a7701c",
            "11 GB",
        )
    ],
}


def import_tonic() -> ModuleType:
    return import_extra("tonic", "events", "Event-camera data")


def dataset_folder(settings: DataSettings) -> Path:
    """The user's folder, or else the downloaded one."""
    return settings.path or download(settings.name)


def download(dataset: str, track: Track = untracked) -> Path:
    """The folder of one of the `ARCHIVES`. A download that was cut short goes on where it was."""
    root = cache_folder() / "downloads"
    folder, parts = root / f"{dataset}-whole", root / f"{dataset}-partial"
    if folder.is_dir():
        return folder
    with writing(root), FileLock(root / f"{dataset}.lock"):
        if not folder.is_dir():  # Or another process has fetched it meanwhile.
            draft = parts / "unpacked"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for path in [_fetched(archive, parts, track) for archive in ARCHIVES[dataset]]:
                _unpack(path, draft, track)
            for inner in sorted(draft.glob("*.zip")):
                _unpack(inner, draft, track)
                inner.unlink()
            draft.rename(folder)
            shutil.rmtree(parts)
    return folder


def _fetched(archive: Archive, folder: Path, track: Track) -> Path:
    path = folder / archive.name
    path.touch()
    try:
        if _md5(path) != archive.md5:
            _receive(archive, path, track)
            if _md5(path) != archive.md5:
                path.unlink()
                raise HTTPException("what arrived has another checksum")
    except (OSError, HTTPException) as error:
        size = f" ({archive.size})" if archive.size else ""
        raise InputError(
            f"{archive.name}{size} could not be downloaded from {archive.url} ({error}); try "
            f"again, or unpack the dataset yourself and give its folder with {option('path')}."
        ) from error
    return path


def _receive(archive: Archive, path: Path, track: Track) -> None:
    """Add what is missing to the file, or replace it if the server can only send the whole."""
    headers = {"User-Agent": "lava-rsnn"}
    if start := path.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    try:
        reply = urlopen(Request(archive.url, headers=headers), timeout=_PATIENCE_S)
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing is missing, so the checksum has the last word.
        raise
    with reply:
        if reply.status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
            raise HTTPException(f"the server answered HTTP {reply.status} and sent no archive")
        blocks = iter(partial(reply.read, _MEGABYTE), b"")
        n_blocks = -(-(reply.length or 0) // _MEGABYTE)
        with path.open("wb" if reply.status == HTTPStatus.OK else "ab") as file:
            file.writelines(track(blocks, f"Downloading {archive.name}, in MB", n_blocks))
        if reply.length:
            raise HTTPException(f"the connection closed with {reply.length:,} bytes to go")


def _md5(path: Path) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(_MEGABYTE):
            digest.update(block)
    return digest.hexdigest()


def _unpack(path: Path, folder: Path, track: Track) -> None:
    with ZipFile(path) as archive:
        members = archive.infolist()
        for member in track(members, f"Unpacking {path.name}", len(members)):
            archive.extract(member, folder)
