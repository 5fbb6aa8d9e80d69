"""Whisper's JSON, as openai-whisper, WhisperX and whisper.cpp write it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eend.errors import InputError
from eend.formats.text import parse_seconds, read_text
from eend.formats.transcript import UNSPACED, Segment, Word, make_segment

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|\w+\|>")
_REST_OF_WORD = re.compile(rf"[^\s{UNSPACED}]+")
_TOKEN_SLACK_S = 1.0


def read_whisper(path: Path) -> list[Segment]:
    try:
        content = json.loads(_read(path), strict=False)  # whisper.cpp leaves tabs unescaped
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: not JSON ({error.msg}); have Whisper write it again"
        ) from error
    except (RecursionError, ValueError) as error:
        raise _not_whisper(str(path)) from error
    return whisper_segments(content, str(path))


def _read(path: Path) -> str:
    # whisper.cpp writes a token's bytes as they are, and a token can be a part of a character.
    content = path.read_bytes() if path.is_file() else b""
    if b'"systeminfo"' in content[:100] and b'"tokens"' in content:
        return content.decode("utf-8-sig", "replace")
    return read_text(path)


def whisper_segments(content: Any, name: str) -> list[Segment]:
    """From the parsed file, which is also what ``transcribe`` returns, or its list of segments."""
    is_cpp = isinstance(content, Mapping) and "transcription" in content
    if isinstance(content, Mapping):
        content = content.get("transcription" if is_cpp else "segments")
    if not isinstance(content, list):
        raise _not_whisper(name)
    parsed: list[tuple[str, float, float, list[str], list[Word]]] = []
    for number, entry in enumerate(content, 1):
        where = f"{name}, segment {number}"
        try:
            start_s, end_s, text, pieces = (_cpp_entry if is_cpp else _entry)(entry, where)
            continues_word = _REST_OF_WORD.fullmatch(text)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise _not_whisper(where) from error
        if is_cpp and continues_word and parsed:  # --max-len 1 gives each token a segment
            where, start_s, _, texts, earlier = parsed.pop()
            texts.append(text)
            earlier.extend(pieces)
            parsed.append((where, start_s, end_s, texts, earlier))
        else:
            parsed.append((where, start_s, end_s, [text], pieces))
    return [
        make_segment(where, start_s, end_s, "".join(texts), pieces)
        for where, start_s, end_s, texts, pieces in parsed
    ]


def _entry(entry: Mapping[str, Any], where: str) -> tuple[float, float, str, list[Word]]:
    words = [
        (word, word["word" if "word" in word else "text"]) for word in entry.get("words") or []
    ]
    pieces = [
        Word(_seconds(word["start"], where), _seconds(word["end"], where), text.strip())
        for word, text in words
        if _is_given(word.get("start")) and _is_given(word.get("end"))  # WhisperX skips numbers
    ]
    return _seconds(entry["start"], where), _seconds(entry["end"], where), entry["text"], pieces


def _cpp_entry(entry: Mapping[str, Any], where: str) -> tuple[float, float, str, list[Word]]:
    def timed(part: Mapping[str, Any]) -> Word:
        start_s, end_s = (
            _seconds(float(part["offsets"][key]) / 1000, where) for key in ("from", "to")
        )
        return Word(start_s, end_s, part["text"])

    start_s, end_s, text = timed(entry)
    pieces = [
        timed(token)
        for token in entry.get("tokens", [])
        if "offsets" in token and not _SPECIAL_TOKEN.fullmatch(token["text"])
    ]
    # With --vad, the tokens' times can be those of the audio with its pauses cut out.
    if not all(start_s - _TOKEN_SLACK_S <= at <= end_s + _TOKEN_SLACK_S for at, *_ in pieces):
        pieces = []
    return start_s, end_s, text, pieces


def _is_given(time: Any) -> bool:
    return time is not None and str(time) != "nan"


def _seconds(time: Any, where: str) -> float:
    return max(parse_seconds(str(time), where), 0.0)


def _not_whisper(where: str) -> InputError:
    return InputError(
        f"{where}: not as Whisper writes it, which is 'segments' that each have 'start', 'end' "
        "and 'text'; give Whisper's own JSON, or SRT, VTT or CTM"
    )
