"""The lines of the result, and their Markdown."""

from typing import NamedTuple

_HEADINGS = (
    *("Row", "Ours", "Peer", "Peer's figure", "Ratio (range over rounds)", "Target", "Met"),
    *("Our peak memory", "Peer's peak memory"),
)


class Line(NamedTuple):
    """A line with no figure of ours is only a note."""

    name: str
    ours: str = ""
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    our_bytes: int = 0
    their_bytes: int = 0
    note: str = ""


def speed(timing):
    return f"{1 / timing.cost:,.0f} s/s"


def seconds(timing):
    return f"{timing.cost:.2f} s"


def comparison(name, ours, peer, theirs, least_ratio, show=speed, note=""):
    """The ratio is that of the two medians; the range is over the rounds' own ratios."""
    ratio = theirs.cost / ours.cost
    ratios = [their / our for our, their in zip(ours.costs, theirs.costs, strict=True)]
    return Line(
        *(name, show(ours), peer, show(theirs)),
        ratio=f"{ratio:.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        target=f"{least_ratio}x" if least_ratio else "",
        met=ratio >= least_ratio if least_ratio else None,
        our_bytes=ours.peak_bytes,
        their_bytes=theirs.peak_bytes,
        note=note,
    )


def duration(name, timing, most_s, note=""):
    return Line(
        name,
        seconds(timing),
        target=f"under {most_s:g} s" if most_s else "",
        met=timing.cost < most_s if most_s else None,
        our_bytes=timing.peak_bytes,
        note=note,
    )


def markdown_row(line):
    met = {True: "yes", False: "NO", None: ""}[line.met]
    memories = (f"{n / 1e6:,.0f} MB" if n else "" for n in (line.our_bytes, line.their_bytes))
    cells = line.name, line.ours, line.peer, line.theirs, line.ratio, line.target, met, *memories
    return f"| {' | '.join(cells)} |"


def markdown(lines):
    rows = [markdown_row(line) for line in lines if line.ours]
    head = [f"| {' | '.join(_HEADINGS)} |", "|" + "---|" * len(_HEADINGS)]
    notes = [f"- {line.name}: {line.note}" for line in lines if line.note]
    return "\n".join([*head, *rows, "", *notes])
