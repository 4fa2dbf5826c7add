"""The Free Spoken Digit Dataset (Jackson and contributors), as rate-coded mel spectrograms."""

import re
import struct
from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from lava_rsnn.foundation.errors import InputError, option

from .encoding import rate_encode
from .settings import DataSettings
from .source import Source, Stimulus, find_files

_BANDS = 64
_HOP_MS = 5
_FRAME_MS = 25
_RANGE_DB = 50
_SILENCE_DB = 30
_TEST_TAKES = range(5)


def source(settings: DataSettings) -> Source:
    if settings.path is None:
        raise InputError(
            f"FSDD needs {option('path')}, the folder of a copy of "
            "https://github.com/Jakobovski/free-spoken-digit-dataset."
        )
    files = find_files(settings.path, "*.wav")
    rng = np.random.default_rng(settings.seed)
    return Source((_recording(path, rng) for path in files), len(files), (1, _BANDS, 1), files)


def _recording(path: Path, rng: np.random.Generator) -> Stimulus:
    name = re.fullmatch(r"(\d)_.+_(\d+)", path.stem)
    if not name:
        raise InputError(f"{path} is not named as FSDD's files are: digit_speaker_index.wav.")
    try:
        rate_hz, samples = wavfile.read(path)
    except (ValueError, struct.error) as error:
        raise InputError(f"{path} is not a whole WAV file.") from error
    if not samples.size or not np.ptp(samples.astype(float)):
        raise InputError(f"{path} holds no sound.")
    mono = samples.reshape(len(samples), -1).mean(axis=1)
    spikes = rate_encode(mel_intensities(mono, rate_hz), _HOP_MS, rng)
    return Stimulus(spikes, name[1], path.stem, is_test=int(name[2]) in _TEST_TAKES)


def mel_intensities(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """The loudest 50 dB of a mel spectrogram as 0 to 1, without the silence at either end."""
    length, hop = rate_hz * _FRAME_MS // 1000, rate_hz * _HOP_MS // 1000
    padded = np.pad(samples - samples.mean(), length // 2 + 1)
    frames = np.lib.stride_tricks.sliding_window_view(padded, length)[::hop] * np.hanning(length)
    power = np.abs(np.fft.rfft(frames, 2 * length)) ** 2 @ _mel_filters(2 * length, rate_hz)
    loudness = power.sum(axis=1)
    loud = np.flatnonzero(loudness >= loudness.max() * 10 ** (-_SILENCE_DB / 10))
    relative = power[loud[0] : loud[-1] + 1] / power.max()
    return 1 + 10 * np.log10(np.maximum(relative, 10 ** (-_RANGE_DB / 10))) / _RANGE_DB


@cache
def _mel_filters(length: int, rate_hz: int) -> np.ndarray:
    """Triangles of equal width in mel, of shape (frequency, band)."""
    mel = np.log1p(np.fft.rfftfreq(length, 1 / rate_hz) / 700)
    centres, width = np.linspace(0, mel[-1], _BANDS + 2, retstep=True)
    return np.maximum(1 - np.abs(mel[:, None] - centres[1:-1]) / width, 0)
