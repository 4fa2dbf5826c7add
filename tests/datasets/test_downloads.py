"""Downloads, from a server on loopback. No test knows a way to the real addresses."""

import hashlib
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import h5py
import numpy as np
import pytest

from lava_rsnn import load_dataset
from lava_rsnn.analysis import InputError
from lava_rsnn.datasets import downloads
from lava_rsnn.datasets.downloads import ARCHIVES, download

CLASSES = {f"{name}/0.aedat4": np.random.default_rng(0).bytes(900_000) for name in "abc"}


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * (fault != "whole")
        self.server.starts.append(start)
        body = self.server.files[self.path[1:]][start:]
        status = fault if isinstance(fault, int) else 206 if start else 200
        body = b"" if isinstance(fault, int) else b"<html>" if fault == "page" else body
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self.rfile.read(1)  # Until the client hangs up.

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Serves CIFAR10-DVS as it is packed: an archive of one archive a class."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.faults, server.starts = {}, [], []
    monkeypatch.setenv("LAVA_RSNN_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "ARCHIVES", {})

    def offer(dataset, *contents):
        downloads.ARCHIVES[dataset] = []
        for archive, content in zip(ARCHIVES[dataset], contents, strict=True):
            server.files[archive.name] = content
            url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
            here = archive._replace(url=url, md5=hashlib.md5(content).hexdigest())
            downloads.ARCHIVES[dataset].append(here)

    server.offer = offer
    offer("cifar10dvs", zipped({f"{k[0]}.zip": zipped({k: v}) for k, v in CLASSES.items()}))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def assert_is_whole(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.relative_to(folder).as_posix(): path.read_bytes() for path in files} == CLASSES
    assert not list(folder.parent.rglob("*.zip"))


def test_a_dataset_is_fetched_once_and_with_progress(server):
    shown = []

    def track(items, description, total):
        items = list(items)
        shown.append((description, len(items), total))
        return items

    with ThreadPoolExecutor(2) as pool:
        folders = list(pool.map(lambda _: download("cifar10dvs", track), range(3)))
    assert_is_whole(*set(folders))
    assert server.starts == [0]
    assert shown[:2] == [
        ("Downloading CIFAR10DVS.zip, in MB", 3, 3),
        ("Unpacking CIFAR10DVS.zip", 3, 3),
    ]


@pytest.mark.parametrize(
    ("fault", "cause", "resumes"),
    [
        (202, "HTTP 202 and sent no archive", False),
        (403, "403", False),
        ("page", "another checksum", False),
        ("cut", "the connection closed", True),
        ("stall", "timed out", True),
    ],
)
def test_a_failed_download_leaves_no_dataset_and_the_next_one_succeeds(
    server, monkeypatch, tmp_path, fault, cause, resumes
):
    server.faults = [fault]
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "_PATIENCE_S", 1)
        with pytest.raises(InputError, match=rf"CIFAR10DVS.zip \(11 GB\) .*{cause}.*`path`"):
            load_dataset("cifar10dvs")
    assert not list(tmp_path.rglob("*.aedat4"))
    assert_is_whole(download("cifar10dvs"))
    assert (server.starts[1] > 0) == resumes


def test_a_server_that_cannot_resume_sends_the_whole_again(server):
    server.faults = ["cut", "whole"]
    with pytest.raises(InputError):
        download("cifar10dvs")
    assert_is_whole(download("cifar10dvs"))


@pytest.mark.parametrize("stage", ["Downloading", "Unpacking c.zip"])
def test_ctrl_c_leaves_nothing_that_passes_for_the_dataset(server, stage):
    def interrupt(items, description, total):
        for item in items:
            yield item
            if description.startswith(stage):
                raise KeyboardInterrupt

    server.handle_error = lambda *_: None
    with pytest.raises(KeyboardInterrupt):
        download("cifar10dvs", interrupt)
    assert_is_whole(download("cifar10dvs"))
    assert server.starts == ([0, 10**6] if stage == "Downloading" else [0])


def test_shd_loads_after_its_second_archive_was_cut_short(server):
    def archive(name):
        with h5py.File(buffer := io.BytesIO(), "w") as file:
            file["labels"] = np.arange(20) % 2
            for key, row in ("times", np.array([0.01, 0.02])), ("units", np.array([3, 699])):
                rows = file.create_dataset(f"spikes/{key}", (20,), h5py.vlen_dtype(row.dtype))
                for trial in range(20):
                    rows[trial] = row
        return zipped({name: buffer.getvalue()})

    server.offer("shd", archive("shd_train.h5"), archive("shd_test.h5"))
    server.faults = [None, "cut"]
    with pytest.raises(InputError, match=r"shd_test\.h5\.zip could not be downloaded"):
        load_dataset("shd")
    assert load_dataset("shd").spikes.totals.tolist() == [2] * 40
    assert len(server.starts) == 3


def test_the_archives_are_tonics_but_for_the_address_of_cifar10_dvs():
    theirs = pytest.importorskip("tonic").datasets
    shd, nmnist, cifar = theirs.SHD, theirs.NMNIST, theirs.CIFAR10DVS
    api = "https://api.figshare.com/v2/file/download/"
    assert [(each.url, each.md5) for group in ARCHIVES.values() for each in group] == [
        (shd.base_url + shd.train_zip, shd.train_md5),
        (shd.base_url + shd.test_zip, shd.test_md5),
        (nmnist.train_url, nmnist.train_md5),
        (nmnist.test_url, nmnist.test_md5),
        (api + cifar.url.rsplit("/")[-1], cifar.file_md5),
    ]
