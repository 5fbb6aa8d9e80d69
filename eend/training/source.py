"""What the training loop asks of a source of examples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Examples:
    """Part of a batch, as loaded on the CPU.

    ``labels`` is (examples, output frames, speakers), and ``weights`` (examples, output frames) is
    1 where they count. ``inputs`` is whatever the source's ``features`` needs, and where speakers
    are known across examples, ``identities`` (examples, speakers).
    """

    names: list[str]
    num_frames: list[int]
    labels: np.ndarray
    weights: np.ndarray
    inputs: dict[str, np.ndarray]


class Source(Protocol):
    """The same arguments always give the same examples, which is what makes resuming exact."""

    num_steps: int
    num_identities: int  # 0 where speakers are not known across examples

    def batch(self, epoch: int, step: int) -> list[Any]:
        """A key for each example of one update."""

    def count_output_frames(self, keys: list[Any]) -> int: ...

    def load(self, keys: list[Any]) -> Examples:
        """Runs in a worker process."""

    def features(self, inputs: dict[str, "Tensor"]) -> "Tensor":
        """Log-mel (examples, frames, bins), from inputs that are now on the training device."""
