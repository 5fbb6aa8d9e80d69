"""Log-mel features, of a whole signal or of a stream of blocks."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from eend.config import FeatureConfig
from eend.frames import SUBSAMPLING

POWER_FLOOR = 1e-10
_DIGITAL_SILENCE = np.log(POWER_FLOOR) + 1
_FRAMES_AT_ONCE = 1024  # their spectra stay in the cache
_BINS_AT_ONCE = 16
_LINEAR_UP_TO_HZ, _HZ_PER_MEL, _LOG_STEP = 1000.0, 200 / 3, np.log(6.4) / 27


def _band_edges_hz(config: FeatureConfig) -> np.ndarray:
    """Evenly spaced on Slaney's mel scale, from 0 to half the sample rate."""
    knee = _LINEAR_UP_TO_HZ / _HZ_PER_MEL
    top = knee + np.log(config.sample_rate / 2 / _LINEAR_UP_TO_HZ) / _LOG_STEP
    mels = np.linspace(0, top, config.num_bins + 2)
    return np.where(
        mels < knee, mels * _HZ_PER_MEL, _LINEAR_UP_TO_HZ * np.exp((mels - knee) * _LOG_STEP)
    )


def has_signal(features: Tensor) -> Tensor:
    """For each output frame, whether any of its log-mel frames is more than digital silence."""
    loudest = torch.nn.functional.max_pool1d(features.amax(1)[None], SUBSAMPLING, ceil_mode=True)
    return loudest[0] > _DIGITAL_SILENCE


class LogMel:
    def __init__(self, config: FeatureConfig) -> None:
        self.config, self.clock = config, config.clock
        edges = _band_edges_hz(config)
        self.centres_hz = edges[1:-1]
        frequencies = np.fft.rfftfreq(config.fft_size, 1 / config.sample_rate)
        triangles = [
            np.interp(frequencies, edges[k : k + 3], [0, 2 / (edges[k + 2] - edges[k]), 0])
            for k in range(config.num_bins)
        ]
        # Neighbouring filters cover a narrow band, so each group's product skips the other zeros.
        self._groups = []
        for first in range(0, config.num_bins, _BINS_AT_ONCE):
            filters = np.stack(triangles[first : first + _BINS_AT_ONCE]).astype(np.float32)
            band = np.searchsorted(frequencies, edges[[first, first + len(filters) + 1]])
            self._groups.append((slice(*band), torch.tensor(filters[:, slice(*band)])))
        # The window is padded to the FFT's size, so that frames need no padding of their own.
        spare = config.fft_size - config.window_samples
        window = torch.hann_window(config.window_samples)
        self._window = torch.nn.functional.pad(window, (spare // 2, spare - spare // 2))
        # Each filter twice over: for the real and the imaginary part.
        self._dense = [self._window, torch.tensor(np.repeat(triangles, 2, axis=1).T).float()]

    def power(self, samples: np.ndarray) -> Tensor:
        """Mel power (frames, bins) of a whole signal."""
        return torch.cat([torch.zeros(0, self.config.num_bins), *self._stream_power([samples])])

    def of_batch(self, samples: Tensor) -> Tensor:
        """Log-mel (batch, frames, bins) of signals of whole frames, on their own device."""
        size, shift = self.config.fft_size, self.clock.shift_samples
        lead = (size - shift) // 2
        if self._dense[0].device != samples.device:
            self._dense = [tensor.to(samples.device) for tensor in self._dense]
        window, filters = self._dense
        frames = torch.nn.functional.pad(samples, (lead, size - shift - lead)).unfold(
            1, size, shift
        )
        power = torch.view_as_real(torch.fft.rfft(frames * window)).square_().flatten(2) @ filters
        return power.clamp_(min=POWER_FLOOR).log_()

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[Tensor]:
        """Log-mel (frames, bins), some frames at a time, however the samples are divided."""
        for power in self._stream_power(blocks):
            yield power.clamp_(min=POWER_FLOOR).log_()

    def _stream_power(self, blocks: Iterable[np.ndarray]) -> Iterator[Tensor]:
        size, shift = self.config.fft_size, self.clock.shift_samples
        lead = (size - shift) // 2
        pending = np.zeros(lead, np.float32)
        for block in blocks:
            pending = np.concatenate([pending, block])
            count = max(0, (len(pending) - size) // shift + 1)
            yield from self._frames_power(pending, count)
            pending = pending[count * shift :]
        count = self.clock.frames_in(max(0, len(pending) - lead))
        yield from self._frames_power(np.pad(pending, (0, size)), count)

    def _frames_power(self, samples: np.ndarray, count: int) -> Iterator[Tensor]:
        shape, strides = (count, self.config.fft_size), (self.clock.shift_samples, 1)
        frames = torch.from_numpy(samples).as_strided(shape, strides)
        for start in range(0, count, _FRAMES_AT_ONCE):
            spectra = torch.fft.rfft(frames[start : start + _FRAMES_AT_ONCE] * self._window)
            power = torch.from_numpy(np.abs(spectra.numpy())).square_().T  # torch's abs is slower
            yield torch.cat(
                [filters @ power[band] for band, filters in self._groups]
            ).T.contiguous()
