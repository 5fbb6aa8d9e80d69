"""The source of examples that simulates each one when it is asked for."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from eend.config import Config, TrainingConfig
from eend.datadir.directory import DataDir
from eend.datadir.validation import require
from eend.features.labels import mark
from eend.features.mel import LogMel
from eend.formats.plan import Scene
from eend.frames import num_output_frames
from eend.simulation.rooms import SEATS, reflections, simulated_room
from eend.simulation.sampler import Preset, SceneSampler
from eend.simulation.sources import Sources
from eend.simulation.timing import TurnTakingStats
from eend.training.online.bank import build_bank
from eend.training.online.data import OnlineData
from eend.training.online.renderers import PowerRenderer, WaveformRenderer
from eend.training.online.stored_bank import bank_folder
from eend.training.source import Examples

_RENDERERS: dict[str, type[PowerRenderer | WaveformRenderer]] = {
    "power": PowerRenderer,
    "waveform": WaveformRenderer,
}


class OnlineSource:
    """Each speaker at each speed is an identity of its own."""

    def __init__(
        self,
        online_data: OnlineData,
        config: Config,
        training: TrainingConfig,
        device: torch.device,
    ) -> None:
        online, mel = config.online, LogMel(config.features)
        self.num_steps, self._seed = online.steps_per_epoch, training.seed
        self._batch_size, self._clock = training.batch_size * training.accumulation, mel.clock
        # Embeddings learn fastest from hearing the same people again in another place.
        self._num_casts = -(-self._batch_size // (2 if config.model.output == "embedding" else 1))
        self._num_frames = mel.clock.chunk_frames(training.chunk_s)
        paths = {"noise": online_data.noise, "music": online_data.music, "rirs": online_data.rirs}
        data = {kind: require(path, "audio") if path else DataDir() for kind, path in paths.items()}
        data["speech"] = require(online_data.speech, "speech")
        stats, renderer = TurnTakingStats.estimate(online_data.turns), _RENDERERS[online.rendering]
        to_rows, folder = partial(renderer.to_rows, mel), bank_folder(online_data, config)
        bank = build_bank(data, online, mel.clock, to_rows, device, folder)
        measured = Sources(data["rirs"], config.features.sample_rate)
        rirs = [
            simulated_room(room, seat) for room in range(online.num_rooms) for seat in range(SEATS)
        ]
        rooms = {rir: reflections(rir, measured) for rir in [*rirs, *data["rirs"].recordings]}
        self.renderer = renderer(bank, mel, rooms, self._num_frames)
        duration_s = self._num_frames * mel.clock.frame_s
        preset = Preset("varied", config.model.num_speakers, duration_s=duration_s, online=online)
        self.sampler = SceneSampler(preset, bank.inventory, stats)
        voices = [(s.name, speed) for s in bank.inventory.speakers for speed in online.speeds]
        self._identities = {voice: number for number, voice in enumerate(voices)}
        self.num_identities = len(voices)

    def batch(self, epoch: int, step: int) -> list[str]:
        """A key is a cast's name, and after a slash, which of its scenes this is."""
        takes = (divmod(index, self._num_casts) for index in range(self._batch_size))
        return [f"scene-{self._seed}-{epoch}-{step}-{cast}/{take}" for take, cast in takes]

    def scene(self, key: str) -> Scene:
        return self.sampler.draw(key, key.partition("/")[0])

    def count_output_frames(self, keys: list[str]) -> int:
        return len(keys) * num_output_frames(self._num_frames)

    def load(self, keys: list[str]) -> Examples:
        scenes = [self.scene(key) for key in keys]
        shape = len(keys), num_output_frames(self._num_frames), self.sampler.preset.num_speakers
        labels, identities = np.zeros(shape, np.float32), np.zeros(shape[::2], np.int64)
        for row, scene in enumerate(scenes):
            for column, track in enumerate(scene.tracks):  # the speakers' tracks come first
                if track.speaker is not None:
                    identities[row, column] = self._identities[track.speaker, track.speed]
                    for _, _, length_s, at_s in track.pieces:
                        mark(labels[row, :, column], at_s, at_s + length_s, self._clock)
        inputs = self.renderer.pack(scenes) | {"identities": identities}
        lengths = [self._num_frames] * len(keys)
        return Examples(keys, lengths, labels, np.ones(shape[:2], np.float32), inputs)

    def features(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.renderer.render(inputs)
