"""What a training that simulates its own examples draws on."""

from dataclasses import dataclass
from pathlib import Path

from eend.formats.fingerprint import fingerprint


@dataclass(frozen=True)
class Materials:
    """Data directories, and RTTMs to take turn-taking from."""

    speech: Path
    noise: Path | None = None
    rirs: Path | None = None
    turns: tuple[Path, ...] = ()
    music: Path | None = None

    def fingerprints(self) -> dict[str, str]:
        paths = {"speech": self.speech, "noise": self.noise, "rirs": self.rirs, "music": self.music}
        found = {kind: fingerprint(path) for kind, path in paths.items() if path}
        return found | {"turns": " ".join(map(fingerprint, self.turns))}
