"""Decide whether a step has work to do, and hold its results while it does that work."""

import itertools
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from eend.errors import InputError, first_few
from eend.outputs.kinds import LOG
from eend.outputs.owner import BusyError, check_output, locked
from eend.outputs.record import RECORD
from eend.outputs.results import Results
from eend.outputs.stamp import Sources, Stamp, read_stamp, write_stamp

logger = logging.getLogger(__name__)


@dataclass
class Step:
    """``logs`` are paths without ``.log``, below the results' folder unless absolute.

    With ``check_only``, results that are not up to date are an error.
    """

    results: Results
    sources: Sources
    logs: list[str]
    check_only: bool = False
    has_work: bool = True
    note: str = ""  # for the user
    _asked_by: str = ""

    def share_in(self, store: Path) -> None:
        """Keep the results in ``store``, and leave a link to them at the destination.

        Results made from the same sources are shared. Others are left alone, and new ones of
        that name go into a ``variantN`` folder beside them.
        """
        link = self.results.path
        if os.path.lexists(link) and not link.is_symlink():
            raise InputError(f"{link}: is in the way of a link into {store}; move it")
        self._asked_by = os.path.realpath(link.parent)
        self.sources.made_from()  # the slow part, ahead of the lock
        with locked(store, "variants", wait=True):
            self.results = self._choose_variant(store, link)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(os.path.realpath(self.results.path), self._asked_by))

    def _choose_variant(self, store: Path, link: Path) -> Results:
        def variant(folder: Path) -> Results:
            return replace(self.results, path=folder / link.name)

        variants = map(variant, [store, *sorted(store.glob("variant[0-9]*"))])
        stamps = {candidate: stamp for candidate in variants if (stamp := _stamp_of(candidate))}
        changes = {own: self.sources.changes_since(stamp) for own, stamp in stamps.items()}
        if same := [candidate for candidate in stamps if not changes[candidate]]:
            return same[0]
        linked = (
            candidate
            for candidate in stamps
            if os.path.realpath(candidate.path) == os.path.realpath(link)
        )
        nearest = next(itertools.chain(linked, stamps), variant(store))
        if self.check_only:
            if nearest in stamps:
                raise self._out_of_date(nearest, changes[nearest])
            return nearest
        for number in itertools.count(1):
            candidate = variant(store if number == 1 else store / f"variant{number}")
            stamp = stamps.get(candidate)
            if not stamp or (stamp.state != "finished" and stamp.begun_by == self._asked_by):
                break
        if nearest in stamps and candidate != nearest:
            self.note = (
                f"{nearest.path} is kept; this run uses {candidate.path}, as {changes[nearest]}"
            )
        self.results = candidate
        self._check()
        self._write_stamp(Stamp(self.sources.made_from(), "reserved"))
        return candidate

    @contextmanager
    def held(self) -> Iterator[None]:
        """Sets ``has_work``. A step that finds the same work under way waits for it."""
        folder, name = self.results.lock
        stamp = _stamp_of(self.results)
        if not stamp and self.check_only and self.results.stamp_path:
            if not self.results.exist():
                raise self._unfinished()
            self.has_work = False  # the user has put their candidate results here
            yield
            return
        if not stamp:
            self._check()  # so that a refusal leaves no trace
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(folder, name))
            except BusyError:
                stamp = _stamp_of(self.results)
                if not stamp or self.sources.changes_since(stamp):
                    raise
                logger.info("waiting for another run, which is making %s", self.results.path)
                stack.enter_context(locked(folder, name, wait=True))
            if self.results.stamp_path:
                self._begin(_stamp_of(self.results))
            self._log_marker.touch()
            yield

    def _begin(self, stamp: Stamp | None) -> None:
        results = self.results
        if stamp and stamp.version == 1:
            results.adopt_released()
        changes = self.sources.changes_since(stamp) if stamp else ""
        damaged: list[str] = []
        if stamp and not changes and stamp.state == "finished":
            if stamp.version == 1:
                self.has_work = not self._accept_released()
            else:
                damaged = self._damaged(stamp)
                self.has_work = bool(damaged)
        if not self.has_work:
            self.note = "" if self.check_only else f"{results.path} is up to date"
            return
        reason = changes or (damaged and f"{first_few(damaged)} changed or went missing")
        if self.check_only:
            raise self._out_of_date(results, reason) if reason else self._unfinished()
        self._check()
        if reason:
            self.note = f"{results.path} is made again: {reason}"
        resumes = stamp and not changes and stamp.state != "reserved" and results.can_resume
        results.remove(damaged if resumes else None)
        results.clear_scratch()
        self._write_stamp(Stamp(self.sources.made_from(), "begun"))

    def _damaged(self, stamp: Stamp) -> list[str]:
        if stamp.place != os.path.realpath(self.results.path):
            self.results.relocate(Path(stamp.place), stamp.results)
            self._write_stamp(stamp)
        found = self.results.digests()
        # A stray file would be taken for a result if the step resumed; elsewhere it does no harm.
        names = found | stamp.results if self.results.can_resume else stamp.results
        return [name for name in names if found.get(name) != stamp.results.get(name)]

    def _accept_released(self) -> bool:
        """A version 1 stamp lists no results, so a step that can check them itself runs again."""
        if not self.results.exist() or self.results.lacks_audio():
            return False
        if self.results.can_resume or self.sources.listings:
            return self.check_only
        self._write_finished_stamp()
        return True

    def finish(self) -> None:
        if self.has_work and self.results.stamp_path:
            self.results.clear_scratch()
            self._write_finished_stamp()

    def _write_finished_stamp(self) -> None:
        digests = self.results.digests()
        self._write_stamp(Stamp(self.sources.made_from(), "finished", results=digests))

    def _write_stamp(self, stamp: Stamp) -> None:
        assert self.results.stamp_path
        place = os.path.realpath(self.results.path)
        write_stamp(self.results.stamp_path, replace(stamp, place=place, begun_by=self._asked_by))

    def _check(self) -> None:
        self.results.check([path for paths in self.sources.inputs.values() for path in paths])
        if self._log_marker.exists():
            return  # the step has run here, and a job that never started leaves no header
        for log in (Path(os.path.normpath(self.results.folder / name)) for name in self.logs):
            for file in log.parent.glob("*.log"):
                name = file.stem.rstrip("0123456789").removesuffix(".")
                if log.name in (file.stem, name):
                    check_output(file, LOG)

    @property
    def _log_marker(self) -> Path:
        folder, name = self.results.lock
        return folder / RECORD / f"{name}.{self.results.kind}.logs"

    def _unfinished(self) -> InputError:
        return InputError(
            f"{self.results.path} is missing or unfinished; start from an earlier --stage"
        )

    @staticmethod
    def _out_of_date(results: Results, reason: object) -> InputError:
        return InputError(
            f"{results.path} is out of date ({reason}); repeat the options it was made with, or "
            "start from an earlier --stage"
        )


def _stamp_of(results: Results) -> Stamp | None:
    return read_stamp(results.stamp_path) if results.stamp_path else None
