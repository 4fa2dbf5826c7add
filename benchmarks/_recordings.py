"""Generated data in the file layouts of SHD and CIFAR10-DVS, to measure work at their sizes.

`python -m benchmarks._recordings shd FOLDER` writes all 10,420 recordings, and
`python -m benchmarks._recordings cifar10dvs FOLDER` a tenth of the 10,000.
"""

import struct
import sys
from pathlib import Path

import h5py
import numpy as np

_AEDAT_EVENT = np.dtype(
    {"names": ["t", "x", "y", "p"], "formats": ["<i8", "<i2", "<i2", "?"], "itemsize": 16}
)
_AEDAT_STREAM = (
    b'<dv version="2.0"><node name="outInfo" path="/"><node name="0" path="/0/">'
    b'<attr key="typeIdentifier" type="string">EVTS</attr><node name="info" path="/0/info/">'
    b'<attr key="sizeX" type="int">128</attr><attr key="sizeY" type="int">128</attr>'
    b"</node></node></node></dv>"
)


def write_aedat4(path: Path, events: np.ndarray) -> None:
    """A 128×128 recording as AEDAT 4: a header and one uncompressed packet, both FlatBuffers."""
    packed = np.zeros(len(events), _AEDAT_EVENT)
    for field in "txyp":
        packed[field] = events[field]
    # Each buffer: the root's offset, an identifier, a table of field offsets, then the root.
    header = struct.pack("<I4s5H2xiiqI", 20, b"IOHE", 10, 20, 4, 8, 16, 12, 0, -1, 4)
    header += struct.pack("<I", len(_AEDAT_STREAM)) + _AEDAT_STREAM + b"\0"
    packet = struct.pack("<I4s3H2xiII", 16, b"EVTS", 6, 8, 4, 8, 4, len(events)) + packed.tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(b"#!AER-DAT4.0\r\n" + struct.pack("<I", len(header)) + header)
        file.write(struct.pack("<iII", 0, len(packet) + 4, len(packet)) + packet)


def write_shd(folder: Path) -> None:
    """About 8,000 spikes each over 0.5 to 1 s, along a sweep of pitch that tells the class."""
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in ("train", 8156), ("test", 2264):
        with h5py.File(folder / f"shd_{split}.h5", "w") as file:
            file["labels"] = labels = rng.integers(20, size=count)
            times = file.create_dataset("spikes/times", (count,), h5py.vlen_dtype(np.float16))
            units = file.create_dataset("spikes/units", (count,), h5py.vlen_dtype(np.uint16))
            for i, label in enumerate(labels):
                phase = np.sort(rng.random(rng.integers(6000, 10_000)))
                pitch = 350 + 150 * np.sin(4 * phase + label / 3 + rng.normal(0, 0.1))
                times[i] = (phase * rng.uniform(0.5, 1)).astype(np.float16)
                units[i] = (rng.normal(pitch, 120) % 700).astype(np.uint16)


def write_cifar10dvs(folder: Path) -> None:
    """200,000 events each over 1.3 s, around a place that tells the class."""
    rng, size = np.random.default_rng(0), 200_000
    for i in range(1000):
        events = np.zeros(size, _AEDAT_EVENT)
        events["t"], events["p"] = (
            np.sort(rng.integers(1_300_000, size=size)),
            rng.random(size) < 0.5,
        )
        events["x"], events["y"] = rng.normal(60 + i % 10, 30, (2, size)) % 128
        write_aedat4(folder / f"class{i % 10}" / f"{i}.aedat4", events)


if __name__ == "__main__":
    {"shd": write_shd, "cifar10dvs": write_cifar10dvs}[sys.argv[1]](Path(sys.argv[2]))
