"""Speaker diarization by end-to-end neural networks."""

from typing import TYPE_CHECKING

from eend.errors import InputError
from eend.turns import Turn

if TYPE_CHECKING:
    from eend.inference.diarization import Diarization
    from eend.inference.diarizer import Diarizer

__version__ = "0.1.0"
__all__ = ["Diarization", "Diarizer", "InputError", "Turn"]


def __getattr__(name: str) -> object:
    # Diarizer needs torch, which scoring and the data tools must not wait for.
    if name == "Diarizer":
        from eend.inference.diarizer import Diarizer

        return Diarizer
    if name == "Diarization":
        from eend.inference.diarization import Diarization

        return Diarization
    raise AttributeError(f"module 'eend' has no attribute {name!r}")
