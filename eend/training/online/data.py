"""What a training simulates from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class OnlineData:
    """Data directories, and RTTMs to take turn-taking from. Prepared speech is kept in ``bank``."""

    speech: Path
    noise: Path | None = None
    rirs: Path | None = None
    turns: tuple[Path, ...] = ()
    music: Path | None = None
    bank: Path | None = None

    def paths(self) -> dict[str, tuple[Path, ...]]:
        """What was given, by the name of its option."""
        single = {
            "speech": self.speech,
            "noise": self.noise,
            "rirs": self.rirs,
            "music": self.music,
        }
        return {name: (path,) for name, path in single.items() if path} | {"turns": self.turns}
