"""Recorded speech, as rate-coded mel spectrograms.

`speech` is a folder of sound files for each class, as in Speech Commands (Warden, 2018). `fsdd` is
the Free Spoken Digit Dataset (Jackson and contributors).
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.processes import Spikes

from .augmentation import SOUND
from .encoding import rate_encode
from .settings import MAX_STIMULUS_MS, DataSettings
from .source import Source, Stimulus, find_files, folder_labels

_BANDS = 64
_HOP_MS = 5
_FRAME_MS = 25
_RANGE_DB = 50
_SILENCE_DB = 30
_TEST_TAKES = range(5)
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".opus", ".aif", ".aiff", ".au", ".sph")
_LISTS = {"test_list": "testing_list.txt", "validation_list": "validation_list.txt"}
_SPLIT_FOLDERS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SPEECH_TOP_HZ, _FSDD_TOP_HZ = 8000, 4000


class _Clip(NamedTuple):
    """A file, with the split and the class that its folders stand for."""

    path: Path
    id: str
    split: str
    label: str

    @property
    def speaker(self) -> str:
        """As Speech Commands names its files, and otherwise empty."""
        return self.path.stem.rpartition("_nohash_")[0]


def speech_source(settings: DataSettings) -> Source:
    folder = settings.path
    if folder is None:
        raise InputError(f"Speech needs {option('path')}, with a folder of sounds for each class.")
    found = _in_class_folders(folder)
    clips = [clip for clip in found if clip.path.suffix.lower() in SOUND_SUFFIXES]
    if not clips:
        suffixes = ", ".join(SOUND_SUFFIXES)
        raise InputError(f"{folder} holds no folder of sound files ({suffixes}) for each class.")
    rng, labels = np.random.default_rng(settings.seed), folder_labels([c.label for c in clips])
    stimuli = (
        Stimulus(_encoded(c.path, _SPEECH_TOP_HZ, rng), label, c.id, c.split == "test", c.speaker)
        for c, label in zip(clips, labels, strict=True)
    )
    defaults: dict[str, Any] = {k: folder / n for k, n in _LISTS.items() if (folder / n).is_file()}
    defaults |= {
        "augmentation": SOUND,
        "hold_out": "groups" if all(clip.speaker for clip in clips) else None,
        "test_share": 0 if any(clip.split == "test" for clip in clips) else 0.2,
    }
    notes = []
    if others := {clip.path.suffix.lower() for clip in found}.difference(SOUND_SUFFIXES):
        kinds = ", ".join(sorted(others))
        notes.append(f"left out {len(found) - len(clips):,} files of other formats ({kinds})")
    files = [clip.path for clip in clips]
    validation = tuple(clip.id for clip in clips if clip.split == "validation")
    return Source(stimuli, len(clips), (1, _BANDS, 1), files, defaults, tuple(notes), validation)


def _in_class_folders(folder: Path) -> list[_Clip]:
    """Classes lie in `folder`, or in its `train` and `test`. A name such as `_noise_` is none."""
    places = [path.relative_to(folder) for path in find_files(folder, "*.*") if path.is_file()]
    places = [each for each in places if len(each.parts) > 1 and each.parts[0][0] != "_"]
    tops = {each.parts[0].lower() for each in places if each.suffix.lower() in SOUND_SUFFIXES}
    is_split = tops <= _SPLIT_FOLDERS.keys()
    clips = []
    for place in places:
        split, within = "train", place.parts
        if is_split:
            split, within = _SPLIT_FOLDERS.get(place.parts[0].lower(), ""), place.parts[1:]
        if split and len(within) > 1 and within[0][0] != "_":
            clips.append(_Clip(folder / place, place.as_posix(), split, within[0]))
    return clips


def fsdd_source(settings: DataSettings) -> Source:
    if settings.path is None:
        raise InputError(
            f"FSDD needs {option('path')}, the folder of a copy of "
            "https://github.com/Jakobovski/free-spoken-digit-dataset."
        )
    files, rng = find_files(settings.path, "*.wav"), np.random.default_rng(settings.seed)
    stimuli = (_spoken_digit(path, rng) for path in files)
    return Source(stimuli, len(files), (1, _BANDS, 1), files, {"augmentation": SOUND})


def _spoken_digit(path: Path, rng: np.random.Generator) -> Stimulus:
    name = re.fullmatch(r"(\d)_(.+)_(\d+)", path.stem)
    if not name:
        raise InputError(f"{path} is not named as FSDD's files are: digit_speaker_index.wav.")
    spikes = _encoded(path, _FSDD_TOP_HZ, rng)
    return Stimulus(spikes, int(name[1]), path.stem, int(name[3]) in _TEST_TAKES, name[2])


def _encoded(path: Path, top_hz: int, rng: np.random.Generator) -> Spikes:
    try:
        with soundfile.SoundFile(path) as file:
            if 1000 * file.frames > MAX_STIMULUS_MS * file.samplerate:
                raise InputError(f"{path} is longer than {MAX_STIMULUS_MS // 1000} s.")
            samples, rate_hz = file.read(always_2d=True).mean(axis=1), file.samplerate
    except soundfile.SoundFileError as error:
        raise InputError(f"{path} is not a whole sound file.") from error
    if not samples.size or not np.ptp(samples):  # A silent clip costs only itself.
        return rate_encode(np.zeros((1, _BANDS)), _HOP_MS, rng)
    return rate_encode(mel_intensities(samples, rate_hz, top_hz), _HOP_MS, rng)


def mel_intensities(samples: np.ndarray, rate_hz: int, top_hz: int) -> np.ndarray:
    """The loudest 50 dB of a mel spectrogram as 0 to 1, without the silence at either end."""
    length, hop = rate_hz * _FRAME_MS // 1000, rate_hz * _HOP_MS // 1000
    padded = np.pad(samples - samples.mean(), length // 2 + 1)
    frames = np.lib.stride_tricks.sliding_window_view(padded, length)[::hop] * np.hanning(length)
    power = np.abs(np.fft.rfft(frames, 2 * length)) ** 2 @ _mel_filters(2 * length, rate_hz, top_hz)
    loudness = power.sum(axis=1)
    loud = np.flatnonzero(loudness >= loudness.max() * 10 ** (-_SILENCE_DB / 10))
    relative = power[loud[0] : loud[-1] + 1] / power.max()
    return 1 + 10 * np.log10(np.maximum(relative, 10 ** (-_RANGE_DB / 10))) / _RANGE_DB


@cache
def _mel_filters(length: int, rate_hz: int, top_hz: int) -> np.ndarray:
    """Triangles of equal width in mel up to `top_hz`, of shape (frequency, band)."""
    mel = np.log1p(np.fft.rfftfreq(length, 1 / rate_hz) / 700)
    centres, width = np.linspace(0, np.log1p(top_hz / 700), _BANDS + 2, retstep=True)
    return np.maximum(1 - np.abs(mel[:, None] - centres[1:-1]) / width, 0)
