"""The one place that converts between seconds, samples and frames.

Frame ``i`` stands for the time from ``i`` to ``i + 1`` shifts, and its window is centred there.
The network gives one output frame for every ``SUBSAMPLING`` feature frames.
"""

from dataclasses import dataclass

SUBSAMPLING = 10


def to_samples(seconds: float, sample_rate: int) -> int:
    return round(seconds * sample_rate)


def num_output_frames(num_frames: int) -> int:
    """For this many feature frames; a last, partial one counts. Also takes a tensor."""
    return (num_frames + SUBSAMPLING - 1) // SUBSAMPLING


@dataclass(frozen=True)
class Clock:
    """The frame grid of one feature setting."""

    sample_rate: int
    shift_samples: int

    @property
    def frame_s(self) -> float:
        return self.shift_samples / self.sample_rate

    @property
    def output_frame_s(self) -> float:
        return self._output_frame_samples / self.sample_rate

    @property
    def _output_frame_samples(self) -> int:
        return SUBSAMPLING * self.shift_samples

    def frames_in(self, num_samples: int) -> int:
        """Frames that cover this many samples; a last, partial frame counts."""
        return -(-num_samples // self.shift_samples)

    def to_frames(self, seconds: float) -> int:
        """The frame boundary nearest to a time."""
        return round(seconds * self.sample_rate / self.shift_samples)

    def to_output_frames(self, seconds: float) -> int:
        """The first output frame whose middle is at or after a time."""
        return -(
            (self._output_frame_samples - 2 * round(seconds * self.sample_rate))
            // (2 * self._output_frame_samples)
        )

    def chunk_frames(self, seconds: float) -> int:
        """The feature frames in a chunk about this long, which has whole output frames."""
        return SUBSAMPLING * max(1, self.to_output_frames(seconds))
