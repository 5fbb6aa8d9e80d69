"""A transcript in memory: segments of words, before and after they have speakers."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from eend.errors import InputError

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each of their
# characters counts as a word, with the marks and punctuation that follow it.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf" ?(?:[{UNSPACED}][^\w ]*|[^ {UNSPACED}]+)")
_NOT_TEXT = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff]")
_MOST_LETTERS_MATCHED = 1000  # matching is quadratic; 30 s of speech have about 500


class Word(NamedTuple):
    """``text`` starts with a space if one comes before it, as in Whisper's output."""

    start_s: float
    end_s: float
    text: str


class Segment(NamedTuple):
    """A stretch of a transcript. ``times`` has each word's start and end, where they are known."""

    start_s: float
    end_s: float
    words: list[str]
    times: list[tuple[float, float] | None]


class Utterance(NamedTuple):
    """A segment, or the part of one, that one speaker says."""

    start_s: float
    end_s: float
    speaker: str
    words: list[Word]

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words).strip()


def plain_text(text: str) -> str:
    """Without colour codes and other controls, with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", _NOT_TEXT.sub("", text)).split())


def make_segment(
    where: str, start_s: float, end_s: float, text: str, pieces: Sequence[Word] = ()
) -> Segment:
    """The words of ``text``, timed by the recogniser's own words or tokens, ``pieces``.

    The text is what counts, so words that were corrected in it or never aligned are kept.
    """
    if end_s < start_s:
        raise InputError(f"{where}: runs from {start_s:g} to {end_s:g} s; end it after its start")
    text = plain_text(text) or plain_text(" ".join(piece.text for piece in pieces))
    words = _WORD.findall(f" {text}")
    timed_letters = [
        (letter, piece) for piece in pieces for letter in plain_text(piece.text) if letter != " "
    ]
    matched = _match(text.replace(" ", ""), "".join(letter for letter, _ in timed_letters))
    times: list[tuple[float, float] | None] = []
    position = 0
    for word in words:
        letters = range(position, position + len(word.strip()))
        found = [timed_letters[matched[at]][1] for at in letters if at in matched]
        times.append((found[0].start_s, max(found[0].start_s, found[-1].end_s)) if found else None)
        position = letters.stop
    return Segment(start_s, end_s, words, times)


def _match(letters: str, others: str) -> dict[int, int]:
    """For the positions in ``letters`` that have one, their counterpart in ``others``."""
    if letters == others:
        return {at: at for at in range(len(letters))}
    if not others or max(len(letters), len(others)) > _MOST_LETTERS_MATCHED:
        return {}
    blocks = SequenceMatcher(None, letters, others, autojunk=False).get_matching_blocks()
    return {at + k: other + k for at, other, size in blocks for k in range(size)}
