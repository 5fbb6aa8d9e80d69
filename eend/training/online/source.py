"""The source of examples that simulates each one when it is asked for."""

from random import Random

import numpy as np
import torch
from torch import Tensor

from eend.config import Config, TrainingConfig
from eend.datadir.directory import DataDir
from eend.datadir.validation import require
from eend.features.mel import LogMel
from eend.formats.audio import read_audio
from eend.frames import num_outputs
from eend.simulation.timing import Habits
from eend.training.materials import Materials
from eend.training.online.bank import build_bank
from eend.training.online.channel import Channels
from eend.training.online.layout import pack, render
from eend.training.online.scenes import Scenes
from eend.training.source import Examples


class OnlineSource:
    def __init__(
        self, materials: Materials, config: Config, training: TrainingConfig, device: torch.device
    ) -> None:
        self.num_steps, self._seed = config.online.steps_per_epoch, training.seed
        self._batch_size = training.batch_size * training.accumulation
        speech = require(materials.speech, "speech")
        noise, rirs = (
            require(p, "audio") if p else DataDir() for p in (materials.noise, materials.rirs)
        )
        habits = Habits.estimate(materials.turns)
        mel = LogMel(config.features)
        responses = [
            read_audio(rirs.audio(r), config.features.sample_rate) for r in rirs.recordings
        ]
        num_frames = mel.clock.chunk_frames(training.chunk_s)
        bank = build_bank(speech, noise, mel, config.online, 3 * num_frames, device)
        self.scenes = Scenes(bank, Channels(mel, responses), habits, config, num_frames)

    def batch(self, epoch: int, step: int) -> list[str]:
        return [f"scene-{self._seed}-{epoch}-{step}-{index}" for index in range(self._batch_size)]

    def count_outputs(self, keys: list[str]) -> int:
        return len(keys) * num_outputs(self.scenes.num_frames)

    def load(self, keys: list[str]) -> Examples:
        tracks, labels = zip(*(self.scenes.draw(Random(key)) for key in keys), strict=True)
        stacked = np.stack(labels)
        inputs = pack(list(tracks), self.scenes.channels.ripples)
        lengths = [self.scenes.num_frames] * len(keys)
        return Examples(keys, lengths, stacked, np.ones(stacked.shape[:2], np.float32), inputs)

    def features(self, inputs: dict[str, Tensor]) -> Tensor:
        return render(self.scenes.bank.power, inputs)
