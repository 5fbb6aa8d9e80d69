"""Render a batch of scenes from the bank into features, on the training device.

Both renderers make what ``eend.simulation.render`` does. The waveform one gives true reverberation
and interference, and suits a GPU. The power one adds mel spectra and needs no FFT.
"""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import scipy.fft
import torch
from torch import Tensor
from torch.nn.functional import pad

from eend.features.mel import POWER_FLOOR, LogMel
from eend.formats.plan import Scene, Track
from eend.model.fast_paths import banded
from eend.model.hardware import has_fast_bf16
from eend.simulation.channel import KNOTS_HZ, interpolation, low_pass_db
from eend.simulation.generated import HISS, duration_s
from eend.simulation.rooms import direct_and_reflected
from eend.training.online.bank import Bank

_SILENT_TRACK = Track(None, [], gain_db=np.zeros(len(KNOTS_HZ)))
_NO_VARIATION = (0.0, 0.0, 0.0, 0.0)
_NEPERS_PER_DB = float(np.log(10) / 20)


def _pieces(track: Track, bank: Bank, num_frames: int) -> list[tuple[float, ...]]:
    """First row, number of rows, amplitude and tilt of what fills the track, silences included."""
    pieces: list[tuple[float, ...]] = []
    filled, to_frames = 0, bank.clock.to_frames
    variations = track.variations or [_NO_VARIATION] * len(track.pieces)
    for (recording, start_s, length_s, at_s), (before_s, after_s, gain_db, tilt) in zip(
        track.pieces, variations, strict=True
    ):
        at = to_frames(at_s - before_s)
        start, end = max(at, filled), min(to_frames(at_s + length_s + after_s), num_frames)
        if end > start:
            row = bank.row(track, recording, start_s, before_s) + start - at
            pieces += [(0, start - filled, 0, 0), (row, end - start, 10 ** (gain_db / 20), tilt)]
            filled = end
    return [*pieces, (0, num_frames - filled, 0, 0)]


class BatchRenderer:
    """``reflections`` has those of every room response that a scene may name."""

    tracks_multiple = 1

    def __init__(
        self, bank: Bank, mel: LogMel, reflections: Mapping[str, np.ndarray], num_frames: int
    ) -> None:
        self.bank, self.mel, self.num_frames = bank, mel, num_frames
        self.room_numbers = {rir: number for number, rir in enumerate(reflections)}

    def pack(self, scenes: Sequence[Scene]) -> dict[str, np.ndarray]:
        """The scenes as arrays, for ``render``. This runs in a worker, on the CPU."""
        owners = [number for number, scene in enumerate(scenes) for _ in scene.tracks]
        tracks = [track for scene in scenes for track in scene.tracks]
        spare = -len(tracks) % self.tracks_multiple if tracks else self.tracks_multiple
        tracks += [_SILENT_TRACK] * spare
        laid = [_pieces(track, self.bank, self.num_frames) for track in tracks]
        pieces = np.array([piece for track in laid for piece in track])
        rows, sizes = pieces[:, :2].astype(np.int64).T
        steps = np.array([scene.level_step or (0.0, 0.0) for scene in scenes], np.float32)
        return {
            "offsets": rows - (np.cumsum(sizes) - sizes),
            "sizes": sizes.copy(),
            "amplitudes": pieces[:, 2].astype(np.float32),
            "tilts": pieces[:, 3].astype(np.float32),
            "tracks": np.repeat(np.arange(len(tracks)), [len(track) for track in laid]),
            "scenes": np.array(owners + [0] * spare),
            "gains_db": np.array([track.gain_db for track in tracks], np.float32),
            "wet": np.array([n for n, track in enumerate(tracks) if track.rir], np.int64),
            "rooms": np.array([self.room_numbers[t.rir] if t.rir else 0 for t in tracks]),
            "mixes": np.array([direct_and_reflected(t.direct_db) for t in tracks], np.float32),
            "bandwidths_hz": np.array([s.bandwidth_hz or np.inf for s in scenes], np.float32),
            "step_frames": steps[:, 0] / np.float32(self.bank.clock.frame_s),
            "seeds": np.array([zlib.crc32(scene.name.encode()) for scene in scenes]),
            "steps_db": steps[:, 1].copy(),
        }

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.bank.rows.device)

    def _gather(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The bank's row for each frame of each track, and the number of the frame's piece."""
        total = len(inputs["scenes"]) * self.num_frames
        piece = torch.repeat_interleave(inputs["sizes"], output_size=total)
        rows = inputs["offsets"].index_select(0, piece) + torch.arange(total, device=piece.device)
        return self.bank.rows.index_select(0, rows.clamp_(0, len(self.bank.rows) - 1)), piece

    def _members(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """(scenes, tracks): whether the track is in the scene."""
        numbers = torch.arange(len(inputs["seeds"]), device=self.bank.rows.device)
        return inputs["scenes"] == numbers[:, None]

    def _step_amplitudes(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """(scenes, frames, 1)."""
        frames = torch.arange(self.num_frames, device=self.bank.rows.device)
        stepped = frames >= inputs["step_frames"][:, None].round()
        return (stepped * inputs["steps_db"][:, None] * _NEPERS_PER_DB).exp_()[..., None]


class PowerRenderer(BatchRenderer):
    """Sounds add as their powers do, and a room smears power over time.

    That is true on average. Interference makes each bin scatter as that of white noise does.
    """

    @staticmethod
    def to_rows(mel: LogMel, samples: np.ndarray) -> Tensor:
        return mel.power(samples).bfloat16()

    def __init__(
        self, bank: Bank, mel: LogMel, reflections: Mapping[str, np.ndarray], num_frames: int
    ) -> None:
        super().__init__(bank, mel, reflections, num_frames)
        shift = mel.clock.shift_samples
        energy = np.square([*reflections.values()])
        energy = np.pad(energy, ((0, 0), (shift // 2, -(energy.shape[1] + shift // 2) % shift)))
        self.decays = self._on_device(energy.reshape(len(energy), -1, shift).sum(2))
        hiss = bank.sounds["generated", HISS][1.0, "none"]
        noise = bank.rows[hiss + 2 : hiss + mel.clock.to_frames(duration_s(HISS)) - 2].float()
        # Without hardware for them, products in bf16 are tens of times slower than in fp32.
        self.dtype = bank.rows.dtype if has_fast_bf16(bank.rows.device) else torch.float32
        self.scatter = (noise / noise.mean(0) - 1).to(self.dtype)
        self.centres_hz = self._on_device(mel.centres_hz)
        self.from_knots = self._on_device(interpolation(mel.centres_hz))

    def render(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Log-mel (scenes, frames, bins)."""
        rows, piece = self._gather(inputs)
        tracks = rows.to(self.dtype)
        tilts = inputs["tilts"][:, None]
        cosines = (2 * torch.pi / self.mel.config.sample_rate * self.centres_hz).cos()
        gains_db = inputs["gains_db"] @ self.from_knots
        gains_db += low_pass_db(self.centres_hz, inputs["bandwidths_hz"][inputs["scenes"], None])
        gains = (2 * _NEPERS_PER_DB * gains_db).exp()[inputs["tracks"]]
        gains *= inputs["amplitudes"][:, None].square() * (1 + tilts.square() + 2 * tilts * cosines)
        tracks *= gains.to(tracks.dtype).index_select(0, piece)
        tracks = tracks.unflatten(0, (-1, self.num_frames))
        coherent = tracks.square().mul_(inputs["mixes"][:, :1, None].pow(4).to(tracks.dtype))
        if len(wet := inputs["wet"]):
            direct, reflected = inputs["mixes"][wet].square().unbind(1)
            decays = self.decays[inputs["rooms"][wet]] * reflected[:, None]
            decays[:, 0] += direct
            tracks[wet] = _smear(tracks[wet], decays.to(tracks.dtype))
        members = self._members(inputs).to(tracks.dtype)
        mixed, coherent = (
            (members @ t.flatten(1)).view(-1, *t.shape[1:]) for t in (tracks, coherent)
        )
        frames = inputs["seeds"][:, None] + torch.arange(self.num_frames, device=piece.device)
        crossed = mixed.square().sub_(coherent).clamp_(min=0).sqrt_()
        mixed = mixed.addcmul_(crossed, self.scatter[frames % len(self.scatter)]).float()
        return mixed.mul_(self._step_amplitudes(inputs).square_()).clamp_(min=POWER_FLOOR).log_()


def _smear(tracks: Tensor, decays: Tensor) -> Tensor:
    """Convolve (tracks, frames, bins) over time with (tracks, frames of decay)."""
    num_frames, size = tracks.shape[1], decays.shape[1]
    windows = pad(tracks, (0, 0, size - 1, -num_frames % size)).unfold(1, 2 * size - 1, size).mT
    smeared = banded(decays.flip(-1), 2 * size - 1).mT[:, None] @ windows
    return smeared.flatten(1, 2)[:, :num_frames]


class WaveformRenderer(BatchRenderer):
    """Each track is filtered, and the tracks are added, in one FFT of the scene's length."""

    tracks_multiple = 32  # each new number of tracks makes a GPU plan another FFT

    @staticmethod
    def to_rows(mel: LogMel, samples: np.ndarray) -> Tensor:
        shift = mel.clock.shift_samples
        return torch.from_numpy(np.pad(samples, (0, -len(samples) % shift))).half().view(-1, shift)

    def __init__(
        self, bank: Bank, mel: LogMel, reflections: Mapping[str, np.ndarray], num_frames: int
    ) -> None:
        super().__init__(bank, mel, reflections, num_frames)
        shift = mel.clock.shift_samples
        self.reflections = self._on_device(np.array([*reflections.values()]))
        least = num_frames * shift + self.reflections.shape[1]
        self.fft_size = 2 * scipy.fft.next_fast_len(-(-least // 2), real=True)
        frequencies_hz = np.fft.rfftfreq(self.fft_size, 1 / mel.config.sample_rate)
        self.frequencies_hz = self._on_device(frequencies_hz)
        self.from_knots = self._on_device(interpolation(frequencies_hz) * _NEPERS_PER_DB)
        self.ramp = self._on_device(np.arange(shift) / shift)

    def render(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Log-mel (scenes, frames, bins)."""
        spectra = torch.fft.rfft(self._play(inputs), self.fft_size)
        spectra *= (inputs["gains_db"] @ self.from_knots).exp_()
        responses = self.reflections[inputs["rooms"]] * inputs["mixes"][:, 1:]
        responses[:, 0] += inputs["mixes"][:, 0]
        spectra *= torch.fft.rfft(responses, self.fft_size)
        added = self._members(inputs).float() @ torch.view_as_real(spectra).flatten(1)
        mixed = torch.view_as_complex(added.view(len(added), -1, 2))
        passed_db = low_pass_db(self.frequencies_hz, inputs["bandwidths_hz"][:, None])
        samples = torch.fft.irfft(mixed * (passed_db * _NEPERS_PER_DB).exp_(), self.fft_size)
        samples = samples[:, : self.num_frames * len(self.ramp)].unflatten(1, (self.num_frames, -1))
        return self.mel.of_batch((samples * self._step_amplitudes(inputs)).flatten(1))

    def _play(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """(tracks, samples). A piece fades in over its first frame, and out over its last."""
        rows, piece = self._gather(inputs)
        amplitudes = inputs["amplitudes"][piece] * (piece == piece.roll(1))
        fades = torch.lerp(amplitudes[:, None], amplitudes.roll(-1)[:, None], self.ramp)
        tilted = torch.addcmul(rows, rows.roll(1), inputs["tilts"][piece, None])
        return fades.mul_(tilted).view(len(inputs["scenes"]), -1)
