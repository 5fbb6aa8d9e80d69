"""A stand-in transcript, made from a recording's true turns, whose words name their speakers."""

import json
from collections import Counter
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

WORD_S = 0.3
KINDS = ("word times", "no word times", "ctm")


def write_stand_in(folder, turns, kind):
    """A segment for each turn. The CTM has one channel, so it interleaves overlapping words."""
    segments = []
    for start_s, end_s, speaker in sorted(turns):
        edges = np.linspace(start_s, end_s, max(round((end_s - start_s) / WORD_S), 1) + 1)
        words = [{"word": f" {speaker}", "start": a, "end": b} for a, b in pairwise(edges.tolist())]
        segment = {"start": start_s, "end": end_s, "text": "".join(w["word"] for w in words)}
        segments.append(segment if kind == "no word times" else segment | {"words": words})
    path = folder / ("words.ctm" if kind == "ctm" else "words.json")
    if kind == "ctm":
        words = [word for segment in segments for word in segment["words"]]
        lines = (f"call 1 {w['start']:.3f} {w['end'] - w['start']:.3f}{w['word']}\n" for w in words)
        path.write_text("".join(lines))
    else:
        path.write_text(json.dumps({"segments": segments}))
    return path


def count_right(result):
    """The words with the right speaker under the best one-to-one mapping, and all words."""
    pairs = Counter((w.text, said.speaker) for said in result.utterances for w in said.words)
    true_names, found_names = (sorted(set(names)) for names in zip(*pairs, strict=True))
    counts = np.array([[pairs[true, found] for found in found_names] for true in true_names])
    return np.array([counts[linear_sum_assignment(counts, maximize=True)].sum(), counts.sum()])
