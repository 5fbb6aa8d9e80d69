"""Diarize many recordings into files. A bad recording costs only its own result."""

import logging
import os
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eend import __version__
from eend.errors import InputError
from eend.formats.audio_decoder import Decoder, open_audio
from eend.formats.audio_source import open_bytes
from eend.formats.spreadsheet import write_csv
from eend.formats.text import write_lines
from eend.inference.diarization import FORMATS_WITH_PATH, SUFFIXES, Diarization
from eend.inference.inputs import Input
from eend.inference.result_folder import Origin, ResultFolder, open_results
from eend.inference.speaker_audio import write_speaker_audio
from eend.inference.transcripts import Transcripts
from eend.inference.workers import AudioBar, count_cores, in_parallel
from eend.outputs.digests import checksums
from eend.outputs.fingerprint import digest
from eend.outputs.owner import refuse_inputs
from eend.outputs.references import words_of

logger = logging.getLogger(__name__)

Outcome = Diarization | InputError
Diarize = Callable[[Decoder], Diarization]

_RECORDINGS_PER_CORE = 2  # with fewer, all cores work on one recording at a time


@dataclass(frozen=True)
class Batch:
    """``settings`` are all else that the results depend on. A path stands for its file's bytes."""

    inputs: Sequence[Input]
    format: str
    settings: Mapping[str, object]
    transcripts: Transcripts | None = None
    channel: int | None = None
    out_dir: Path | None = None
    speaker_audio_dir: Path | None = None
    overwrite: bool = False
    num_workers: int | None = None

    def files_read(self) -> list[Path]:
        audio = [Path(word) for each in self.inputs for word in words_of(each.source)]
        transcripts = self.transcripts.paths.values() if self.transcripts else ()
        return [*audio, *transcripts, *(v for v in self.settings.values() if isinstance(v, Path))]

    def result_paths(self) -> list[Path]:
        suffix = SUFFIXES[self.format]
        return [self.out_dir / f"{i.stem}.{suffix}" for i in self.inputs] if self.out_dir else []


def run_batch(
    batch: Batch, load: Callable[[], tuple[Diarize, bool]]
) -> Generator[Outcome, None, None]:
    """An outcome for each input, in order.

    ``load`` is called only if there is work to do. It returns the function that diarizes, and
    whether a forked process may call that.
    """
    refuse_inputs(batch.result_paths(), batch.files_read())
    with ExitStack() as stack:

        def opened(path: Path | None, suffix: str) -> ResultFolder | None:
            if path is None:
                return None
            return stack.enter_context(open_results(path, suffix, batch.inputs, batch.overwrite))

        results = opened(batch.out_dir, SUFFIXES[batch.format])
        audio = opened(batch.speaker_audio_dir, "flac")
        run = _Run(batch, results, audio)
        earlier = [run.earlier(each) for each in batch.inputs]
        pending = [each for each, found in zip(batch.inputs, earlier, strict=True) if found is None]
        if len(pending) < len(earlier):
            logger.info("%d of %d are up to date", len(earlier) - len(pending), len(earlier))
        outcomes = stack.enter_context(closing(run.outcomes(pending, load)))
        for found in earlier:
            yield next(outcomes) if found is None else found


class _Run:
    """A batch with its folders open."""

    def __init__(
        self, batch: Batch, results: ResultFolder | None, audio: ResultFolder | None
    ) -> None:
        self.batch, self.results, self.audio = batch, results, audio
        self.origins = _origins(batch) if results or audio else {}
        self.audio_read = {os.path.realpath(f) for f in batch.files_read()} if audio else set()

    def earlier(self, recording: Input) -> Diarization | None:
        """None if the recording has to be diarized, as it always has for standard output."""
        if self.results is None:
            return None
        origin = self.origins[recording.source.name]
        if self.audio and self.audio.earlier(recording, origin) is None:
            return None
        return self.results.earlier(recording, origin)

    def outcomes(
        self, pending: Sequence[Input], load: Callable[[], tuple[Diarize, bool]]
    ) -> Generator[Outcome, None, None]:
        diarize, may_fork = load()
        num_workers = min(self.batch.num_workers or count_cores(), len(pending))
        is_worth_it = self.batch.num_workers or len(pending) >= _RECORDINGS_PER_CORE * count_cores()
        if num_workers > 1 and is_worth_it:
            yield from in_parallel(
                lambda index: self._outcome(pending[index], diarize),
                len(pending),
                num_workers,
                may_fork=may_fork,
            )
            return
        with AudioBar(_total_seconds(pending) if sys.stderr.isatty() else None) as bar:
            for recording in pending:
                bar.set_description_str(recording.source.name, refresh=False)
                outcome = self._outcome(recording, lambda d: diarize(d.watched(bar.advance)))
                bar.clear()
                yield outcome

    def _outcome(self, recording: Input, diarize: Diarize) -> Outcome:
        try:
            return self._process(recording, diarize)
        except InputError as error:
            return error

    def _process(self, recording: Input, diarize: Diarize) -> Diarization:
        source, transcripts = recording.source, self.batch.transcripts
        segments = transcripts.read(recording) if transcripts else None
        if self.results:
            self.results.check(recording, self.origins[source.name], [self.results.name(recording)])
        with open_bytes(source) as file:  # so that a pipe or a command can be decoded twice
            is_file = os.path.isfile(source.path or "")
            kept = source if is_file else replace(source, stream=file)
            with open_audio(kept) as decoder:
                result = diarize(decoder)
            if segments is not None:
                result = result.with_transcript(segments)
            if self.audio:
                with open_audio(kept) as decoder:
                    self._write_audio(self.audio, recording, decoder, result)
        if self.results:
            name = self.results.name(recording)
            write = write_csv if self.batch.format == "csv" else write_lines
            with self.results.storing(recording, self.origins[source.name], result, [name]):
                write(self.results.path / name, result.lines(self.batch.format))
        return result

    def _write_audio(
        self, folder: ResultFolder, recording: Input, decoder: Decoder, result: Diarization
    ) -> None:
        names = {speaker: folder.name(recording, speaker) for speaker in result.speakers}
        paths = {speaker: folder.path / name for speaker, name in names.items()}
        for path in paths.values():
            if os.path.realpath(path) in self.audio_read:
                raise InputError(f"{path}: is an input too; name another destination")
        origin = self.origins[recording.source.name]
        with folder.storing(recording, origin, result, list(names.values())):
            write_speaker_audio(decoder, result, paths, self.batch.channel)


def _origins(batch: Batch) -> dict[str, Origin]:
    found = checksums(map(str, batch.files_read()))
    settings = {k: found[str(v)] if isinstance(v, Path) else v for k, v in batch.settings.items()}
    transcripts = batch.transcripts.paths if batch.transcripts else {}
    origins = {}
    for source, _ in batch.inputs:
        words = [str(Path(word)) for word in words_of(source)]
        audio = digest([[found[word] for word in words], source.is_command and source.location])
        is_known = source.is_command or os.path.isfile(source.path or "")
        transcript = found.get(str(transcripts.get(source.name))) if batch.transcripts else False
        path = source.path if batch.format in FORMATS_WITH_PATH else None
        origins[source.name] = Origin(
            os.path.abspath(source.path) if source.path else source.name,
            audio if is_known else None,
            digest(
                [__version__, settings, batch.format, source.name, source.side, path, transcript]
            ),
        )
    return origins


def _total_seconds(inputs: Sequence[Input]) -> float | None:
    """For a progress bar, from headers alone; None if any does not say."""
    total_s = 0.0
    for source, _ in inputs:
        if not os.path.isfile(source.path or ""):
            return None
        with suppress(InputError), open_audio(source) as decoder:
            if decoder.num_frames is None:
                return None
            total_s += decoder.num_frames / decoder.rate
    return total_s
