"""Every setting, with its default and its range. The defaults are the paper's CB-EEND."""

from dataclasses import dataclass, field
from typing import Any, Literal

from eend.errors import InputError
from eend.frames import Clock, to_samples
from eend.limits import MAX_MODEL_SPEAKERS, MAX_PERMUTED_SPEAKERS, SAMPLE_RATES


def _within(default: Any, least: float, most: float) -> Any:
    return field(default=default, metadata={"range": (least, most)})


def _chance(default: float) -> Any:
    return _within(default, 0, 1)


@dataclass(frozen=True)
class FeatureConfig:
    sample_rate: int = _within(8000, *SAMPLE_RATES)
    window_ms: float = _within(25.0, 5, 100)
    shift_ms: float = _within(10.0, 2, 50)
    num_bins: int = _within(23, 8, 256)

    def __post_init__(self) -> None:
        if self.shift_ms > self.window_ms:
            raise InputError("features.shift_ms is more than window_ms; shorten it")
        if self.num_bins > self.fft_size // 2:
            raise InputError(
                f"features.num_bins can be at most {self.fft_size // 2} at this window"
            )

    @property
    def window_samples(self) -> int:
        return to_samples(self.window_ms / 1000, self.sample_rate)

    @property
    def fft_size(self) -> int:
        return 1 << (self.window_samples - 1).bit_length()

    @property
    def clock(self) -> Clock:
        return Clock(self.sample_rate, to_samples(self.shift_ms / 1000, self.sample_rate))


@dataclass(frozen=True)
class ModelConfig:
    num_speakers: int = _within(2, 1, MAX_MODEL_SPEAKERS)
    normalization: Literal["log_mean", "power_mean", "level"] = "log_mean"
    subsampling: Literal["stack", "conv2d", "conv1d", "residual"] = "conv2d"
    context: int = _within(0, 0, 15)
    channels: int = _within(256, 1, 1024)
    front_channels: int = _within(16, 0, 256)
    residual_blocks: int = _within(2, 0, 16)
    encoder: Literal["transformer", "conformer"] = "conformer"
    num_blocks: int = _within(4, 1, 32)
    width: int = _within(256, 8, 1024)
    num_heads: int = _within(4, 1, 32)
    key_stride: int = _within(1, 1, 16)
    feed_forward: int = _within(256, 8, 4096)
    kernel_size: int = _within(32, 1, 255)
    dropout: float = _within(0.1, 0, 0.9)
    output: Literal["sigmoid", "powerset", "affinity", "embedding"] = "sigmoid"
    embedding_size: int = _within(128, 8, 1024)

    def __post_init__(self) -> None:
        if self.width % self.num_heads:
            raise InputError("model.width must be a multiple of model.num_heads; change one")
        if self.output == "affinity" and self.num_speakers != 2:
            raise InputError("model.output affinity is for two speakers; choose powerset")
        if self.output != "embedding" and self.num_speakers > MAX_PERMUTED_SPEAKERS:
            raise InputError(
                f"model.num_speakers can be at most {MAX_PERMUTED_SPEAKERS} with model.output "
                f"{self.output}; choose embedding"
            )
        if (self.output == "embedding") != (self.subsampling == "residual"):
            raise InputError("model.output embedding and model.subsampling residual go together")


@dataclass(frozen=True)
class SpecAugmentConfig:
    frequency_masks: int = _within(2, 0, 16)
    max_bins: int = _within(2, 0, 256)
    time_masks: int = _within(2, 0, 64)
    max_frames: int = _within(1200, 0, 100_000)


@dataclass(frozen=True)
class TrainingConfig:
    epochs: int = _within(100, 1, 100_000)
    batch_size: int = _within(64, 1, 4096)
    accumulation: int = _within(1, 1, 1024)
    chunk_s: float = _within(50.0, 1, 1200)
    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["noam", "constant", "linear"] = "noam"
    lr: float = _within(1.0, 0, 100)
    warmup_steps: int = _within(25_000, 0, 10_000_000)
    weight_decay: float = _within(0.0, 0, 1)
    clip_norm: float = _within(5.0, 1e-3, 1e6)
    auxiliary_blocks: int = _within(0, 0, 31)
    average_last: int = _within(10, 1, 1000)
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    seed: int = _within(0, 0, 2**31 - 1)


@dataclass(frozen=True)
class AdaptationConfig(TrainingConfig):
    schedule: Literal["noam", "constant", "linear"] = "constant"
    lr: float = _within(1e-5, 0, 100)
    warmup_steps: int = _within(0, 0, 10_000_000)


@dataclass(frozen=True)
class OnlineConfig:
    """Conversations simulated while training; with no steps, training reads archives."""

    steps_per_epoch: int = _within(0, 0, 10_000_000)
    rendering: Literal["power", "waveform"] = "power"
    speeds: tuple[float, ...] = _within((1.0,), 0.5, 2)
    codecs: tuple[Literal["none", "gsm", "mulaw"], ...] = ("none",)
    max_bank_hours: float = _within(100.0, 0.01, 10_000)
    num_rooms: int = _within(8, 1, 4096)
    plenty_s: float = _within(60.0, 1, 3600)
    one_speaker: float = _chance(0.08)
    no_speaker: float = _chance(0.01)
    similar_voice: float = _chance(0.5)
    one_channel: float = _chance(0.4)
    reverberation: float = _chance(0.25)
    telephone: float = _chance(0.8)
    music: float = _chance(0.0)
    background_speech: float = _chance(0.0)
    level_step: float = _chance(0.0)

    def __post_init__(self) -> None:
        if list(self.speeds) != sorted(set(self.speeds)):
            raise InputError("online.speeds must rise, as in [0.9, 1.0, 1.1]; sort them")


@dataclass(frozen=True)
class DecodingConfig:
    threshold: float = _within(0.5, 0.01, 0.99)
    median: int = _within(11, 1, 101)
    min_pause_s: float = _within(0.0, 0, 10)
    chunk_s: float = _within(200.0, 10, 1200)
    memory_s: float = _within(15.0, 1, 120)

    def __post_init__(self) -> None:
        if self.median % 2 == 0:
            raise InputError(f"the median filter needs an odd length; try {self.median + 1}")


@dataclass(frozen=True)
class ClusteringConfig:
    """How a model with the embedding output decides who is who."""

    threshold: float = _within(0.5, 0.01, 0.99)
    min_speaker_s: float = _within(2.5, 0, 600)


@dataclass(frozen=True)
class Config:
    features: FeatureConfig = FeatureConfig()
    model: ModelConfig = ModelConfig()
    spec_augment: SpecAugmentConfig = SpecAugmentConfig()
    training: TrainingConfig = TrainingConfig()
    adaptation: AdaptationConfig = AdaptationConfig()
    online: OnlineConfig = OnlineConfig()
    decoding: DecodingConfig = DecodingConfig()
    clustering: ClusteringConfig = ClusteringConfig()
