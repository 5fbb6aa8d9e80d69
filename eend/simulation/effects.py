"""What rooms, levels and telephone lines do to a waveform."""

import tempfile

import numpy as np
import soundfile
import soxr

SPEECH_LEVEL_DB = -26.0
_LANES = 4
_CODEC_RATE = 8000
_CODECS = {"gsm": "GSM610", "mulaw": "ULAW"}


def mean_power(samples: np.ndarray) -> float:
    """Never zero, so that it can be divided by."""
    return float(np.einsum("i,i", samples, samples)) / max(len(samples), 1) + 1e-20


def at_level(samples: np.ndarray, level_db: float) -> np.ndarray:
    return samples * (10 ** (level_db / 10) / mean_power(samples)) ** 0.5


class Filter:
    """An impulse response. By default its peak is its time zero, so that labels stay true."""

    def __init__(self, response: np.ndarray, delay: int | None = None) -> None:
        import scipy.fft  # slow to import, and planning needs none of it

        self._fft = scipy.fft
        self._taps = len(response)
        self._delay = int(np.abs(response).argmax()) if delay is None else delay
        self._size = 1 << max(12, (3 * self._taps).bit_length())
        self._spectrum = scipy.fft.rfft(response.astype(np.float32), self._size)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Convolve, keeping the length."""
        step = self._size - self._taps
        count = (len(samples) + self._delay) // step + 1
        if count % _LANES > 1:  # the FFT does four blocks in the time of about one and a half
            count += -count % _LANES
        padded = np.zeros(self._taps + count * step, np.float32)
        padded[self._taps :][: len(samples)] = samples
        spectra = self._fft.rfft(
            np.lib.stride_tricks.sliding_window_view(padded, self._size)[::step]
        )
        spectra *= self._spectrum
        filtered: np.ndarray = self._fft.irfft(spectra, overwrite_x=True)[:, self._taps :].ravel()
        return filtered[self._delay :][: len(samples)]


def at_speed(samples: np.ndarray, speed: float, rate: int) -> np.ndarray:
    """Played faster or slower, which moves the pitch and the formants alike."""
    return samples if speed == 1 else soxr.resample(samples, rate * speed, rate)


def through_codec(samples: np.ndarray, codec: str, rate: int) -> np.ndarray:
    """Encoded at 8 kHz and at the level of a telephone line, and decoded; the level is kept."""
    if codec == "none":
        return samples
    gain = (10 ** (SPEECH_LEVEL_DB / 10) / mean_power(samples)) ** 0.5
    sent = samples if rate == _CODEC_RATE else soxr.resample(samples, rate, _CODEC_RATE)
    with tempfile.NamedTemporaryFile(suffix=".wav") as coded:  # far quicker than BytesIO
        soundfile.write(coded.name, (sent * gain).clip(-1, 1), _CODEC_RATE, _CODECS[codec])
        received = soundfile.read(coded.name, len(sent), dtype="float32")[0] / gain
    if rate != _CODEC_RATE:
        received = soxr.resample(np.pad(received, (0, 1)), _CODEC_RATE, rate)
    return received[: len(samples)]
