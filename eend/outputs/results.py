"""Where each kind of step keeps its results, and whether they are still as it left them."""

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from eend.formats.tables import read_table, write_table
from eend.outputs import kinds
from eend.outputs.fingerprint import digest, file_digest
from eend.outputs.owner import OutputFolder, check_output, claim
from eend.outputs.record import RECORD
from eend.outputs.references import files_of, is_data_dir

RESULT_KINDS = (
    *("data", "calls", "simulated", "features", "posteriors", "model", "command"),
    *("training", "report", "experiment"),  # these three are only held, and have no stamp
)
_LAYOUTS = {
    "data": kinds.AUDIO_COPIES,
    "simulated": kinds.SIMULATED_SET,
    "features": kinds.FEATURES,
    "training": kinds.EXPERIMENT,
}
_NAMED_FILES = {
    "posteriors": {"rttm": kinds.HYPOTHESIS},
    "report": {"report.html": kinds.REPORT, "score.txt": kinds.SCORES},
}


@dataclass(frozen=True)
class Results:
    """``path`` is the step's destination: a file for a model, and otherwise a folder."""

    kind: str
    path: Path

    @property
    def stamp_path(self) -> Path | None:
        if self.kind in ("training", "report", "experiment"):
            return None
        if self.kind in ("model", "command"):
            return Path(f"{self.path}.stamp")
        return self.path / ("posteriors.stamp" if self.kind == "posteriors" else ".stamp")

    @property
    def folder(self) -> Path:
        """Results are named by their path below this."""
        return self.path.parent if self.kind == "model" else self.path

    @property
    def lock(self) -> tuple[Path, str]:
        """The folder and the name of the step's lock."""
        if self.kind in ("model", "command"):
            return self.path.parent, f"step.{self.path.name}"
        return self.path, "recipe" if self.kind == "experiment" else "step"

    @property
    def can_resume(self) -> bool:
        return self.kind in ("features", "posteriors")

    def exist(self) -> bool:
        return self.path.is_file() or any(self.path.glob("[!.]*"))

    def _owned(self) -> list[OutputFolder]:
        if self.kind == "posteriors":
            return [OutputFolder(self.path / "posteriors", kinds.POSTERIORS)]
        if self.kind == "calls":
            parts = filter(Path.is_dir, self.path.glob("parts/[0-9]*"))
            return [OutputFolder(part, kinds.AUDIO_COPIES) for part in parts]
        return [OutputFolder(self.path, _LAYOUTS[self.kind])] if self.kind in _LAYOUTS else []

    def _tables(self) -> list[Path]:
        """The files that are in no record."""
        if self.kind == "model":
            return [self.path] if self.path.is_file() else []
        if self.kind in ("data", "calls"):
            return files_of(self.path) if is_data_dir(self.path) else []
        if self.kind == "command":
            below = filter(is_data_dir, self.path.glob("[!.]*"))
            return [
                file
                for folder in (self.path, *below)
                if folder.exists()
                for file in files_of(folder)
            ]
        return []

    def check(self, reads: list[Path]) -> None:
        """Refuse whatever is in the way of making the results."""
        if self.kind == "model":
            check_output(self.path, kinds.MODEL, reads)
        elif self.kind != "command":
            OutputFolder(self.path, kinds.Layout(())).check(reads)
        for folder in self._owned():
            folder.check(reads)
        for name, kind in _NAMED_FILES.get(self.kind, {}).items():
            if name not in OutputFolder(self.path, kinds.Layout(())).record.entries:
                check_output(self.path / name, kind, reads)

    def adopt_released(self) -> None:
        """Enter in the record what a step of release 0.1 left here under its stamp."""
        for folder in self._owned():
            if folder.record.entries or not folder.names():
                continue
            if folder.layout is kinds.AUDIO_COPIES:  # these could be a user's, so are never removed
                folder.record.adopt(folder.names(), is_certain=False)
            else:
                folder.adopt_released()

    def digests(self) -> dict[str, str]:
        """Of each result that is there. Where the results lie makes no difference."""
        found = {file: _table_digest(file) for file in self._tables()}
        for folder in self._owned() if self.kind not in ("data", "calls") else ():
            for name in folder.names():
                file, entry = folder.path / name, folder.record.intact(name)
                if file.suffix == ".scp":
                    found[file] = _table_digest(file)
                else:
                    found[file] = (entry.checksum or str(entry.size)) if entry else "changed"
        return {os.path.relpath(file, self.folder): state for file, state in found.items()}

    def lacks_audio(self) -> bool:
        tables = (self.folder / name for name in self.digests() if name.endswith("wav.scp"))
        entries = (entry for table in tables for entry in read_table(table).values())
        return any(
            entry[0] == "/" and entry[-1] != "|" and not os.path.exists(entry) for entry in entries
        )

    def remove(self, names: Iterable[str] | None = None) -> None:
        """Remove these results, or all. The commands themselves replace tables and models."""
        wanted = None if names is None else {self.folder / name for name in names}
        if self.kind == "posteriors":  # the turns were decoded from them
            turns = OutputFolder(self.path, kinds.Layout(("rttm",)))
            turns.record.adopt(set(turns.names()) - turns.record.entries.keys())
            turns.clear()
        for owned in self._owned():
            if owned.names():
                with claim(owned.path, owned.layout) as folder:
                    folder.remove(
                        n for n in folder.names() if wanted is None or folder.path / n in wanted
                    )

    def clear_scratch(self) -> None:
        """A step may keep anything in ``.cb-eend/scratch`` while it runs."""
        shutil.rmtree(self.path / RECORD / "scratch", ignore_errors=True)

    def relocate(self, old_place: Path, names: Iterable[str]) -> None:
        """Point the scp tables of copied or moved results at the files that came with them."""
        old, new = old_place, Path(os.path.realpath(self.path))
        while old.name == new.name and old.name:
            old, new = old.parent, new.parent

        def moved(entry: str) -> str:
            if not entry.startswith(os.path.join(old, "")):
                return entry
            new_entry = os.path.join(new, entry[len(os.path.join(old, "")) :])
            return (
                new_entry
                if os.path.isfile(new_entry) or os.path.isfile(new_entry.rpartition(":")[0])
                else entry
            )

        with ExitStack() as stack:
            for folder in self._owned():
                stack.enter_context(folder.recording())
            for table in (self.folder / name for name in names if name.endswith(".scp")):
                before = read_table(table) if table.is_file() else {}
                if (after := {key: moved(entry) for key, entry in before.items()}) != before:
                    write_table(table, after)


def _table_digest(file: Path) -> str:
    if file.suffix == ".scp" and file.name != "wav.scp":
        return digest({key: os.path.basename(entry) for key, entry in read_table(file).items()})
    return file_digest(file)
