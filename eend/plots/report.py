"""One system's scores, or a comparison of several, as an HTML page that needs no other file."""

import base64
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from eend import __version__
from eend.formats.history import read_history
from eend.plots.style import ERROR_COLOURS, INK, MUTED, PAPER, RULE
from eend.plots.timeline import compared_timeline
from eend.scoring.comparison import NUM_DRAWS, Comparison
from eend.scoring.der import Errors
from eend.scoring.pairing import count_recordings
from eend.scoring.scorer import Figures, RecordingScore, Scores, pool
from eend.scoring.summary import (
    Table,
    differences_table,
    num_speakers_table,
    percentages,
    systems_table,
)
from eend.scoring.text_table import figure
from eend.turns import Interval, merge_intervals

_PARTS = {"missed": "Missed", "false_alarm": "False alarm", "confusion": "Confusion"}
_NUM_OPEN = 3
_MOST_ROWS_OPEN = 10  # a longer table would push the recordings out of sight
_REGIONS = {
    "union": "from the first start to the last end in either the reference or the hypothesis",
    "reference": "from the reference's first start to its last end",
}


def report_page(
    comparison: Comparison, histories: Sequence[Path] = (), warnings: Sequence[str] = ()
) -> str:
    systems = comparison.systems
    alone = len(systems) == 1
    title = ", ".join(f"{system.name}: DER {system.pooled.errors.der:.2f}%" for system in systems)
    by_num_speakers = num_speakers_table(systems)
    page = Template(_asset("report.html")).substitute(
        title=escape(title),
        style=_colour_variables() + _asset("report.css"),
        script=_asset("report.js"),
        results=_tiles(comparison) if alone else _comparison_tables(comparison),
        facts="".join(
            f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in _facts(systems)
        ),
        warnings=_warnings(warnings),
        by_num_speakers=_table(by_num_speakers),
        by_num_speakers_open="open" if len(by_num_speakers) <= _MOST_ROWS_OPEN else "",
        curves=_curves(histories),
        order="worst first" if alone else "largest difference first",
        rows="\n".join(_rows(systems)),
        version=__version__,
    )
    return page.encode(errors="replace").decode()  # a path may be any bytes


def _asset(name: str) -> str:
    return files("eend.plots").joinpath(name).read_text(encoding="utf-8")


def _colour_variables() -> str:
    colours = dict(zip(_PARTS, ERROR_COLOURS.values(), strict=True))
    colours.update(ink=INK, muted=MUTED, rule=RULE, paper=PAPER)
    return ":root{" + "".join(f"--{name}:{colour};" for name, colour in colours.items()) + "}\n"


def _tiles(comparison: Comparison) -> str:
    [system], [bounds] = comparison.systems, comparison.intervals
    shares = percentages(system.pooled)
    interval = "one recording gives no interval"
    if bounds:
        interval = f"95% bootstrap interval {bounds[0]:.2f} to {bounds[1]:.2f}"
    tiles = {f'<i class="{part}"></i>{name}': figure(shares[part]) for part, name in _PARTS.items()}
    tiles["Jaccard error rate"] = figure(shares["jer"])
    tiles["Speaker count right"] = figure(system.pooled.count_accuracy, 1)
    return (
        '<div class="tiles"><div class="tile headline"><span>Diarization error rate</span>'
        f"<b>{figure(shares['der'])}%</b><small>{interval}</small></div>"
        + "".join(f'<div class="tile"><span>{k}</span><b>{v}%</b></div>' for k, v in tiles.items())
        + "</div>"
    )


def _comparison_tables(comparison: Comparison) -> str:
    return (
        _table(systems_table(comparison))
        + _table(differences_table(comparison))
        + f'<p class="hint">The intervals come from {NUM_DRAWS:,} draws of recordings, the same '
        "for every system. Where a difference's interval holds 0, this set does not show which "
        "system is better. “Better on” and “worse on” count recordings.</p>"
    )


def _table(table: Table) -> str:
    """Each cell carries its heading, which a narrow window shows beside it."""
    headings = [escape(heading) for heading in table[0]]
    lines = ["<thead><tr>", *(f'<th scope="col">{text}</th>' for text in headings), "</tr></thead>"]
    for name, *cells in table[1:]:
        lines.append(f'<tr><th scope="row" data-label="{headings[0]}">{escape(name)}</th>')
        for heading, cell in zip(headings[1:], cells, strict=True):
            lines.append(f'<td data-label="{heading}">{escape(cell)}</td>')
        lines.append("</tr>")
    return f'<div class="table"><table>{"".join(lines)}</table></div>'


def _facts(systems: Sequence[Scores]) -> Iterator[tuple[str, str]]:
    first, settings = systems[0], systems[0].settings
    yield "Reference", str(first.reference)
    for system in systems:
        yield system.name if len(systems) > 1 else "Hypothesis", str(system.hypothesis)
    collar = f"{settings.collar_s:g} s on each side of every reference boundary is not scored"
    yield "Collar", collar if settings.collar_s else "none"
    yield "Overlap", "not scored" if settings.ignore_overlap else "scored"
    region = f"{settings.region}: {_REGIONS[str(settings.region)]}"
    if first.num_outside_uem:
        lacking = count_recordings(first.num_outside_uem)
        yield "Region", f"from {settings.uem}; for {lacking} that it lacks, {region}"
    else:
        yield "Region", f"from {settings.uem}" if settings.uem else region
    hours = first.pooled.errors.scored_s / 3600
    recordings = count_recordings(len(first.by_recording()))
    yield "Scored", f"{recordings}, {hours:.2f} hours of speaker time"


def _warnings(warnings: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(warning)}</li>" for warning in warnings)
    return items and f'<h2>Warnings</h2><ul class="card" id="warnings">{items}</ul>'


def _curves(paths: Sequence[Path]) -> str:
    if not paths:
        return ""
    from eend.plots.charts import training_curves  # matplotlib is slow to import

    html = "<h2>Training</h2>"
    for path in paths:
        images = "".join(
            f'<img alt="{title} by epoch" '
            f'src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
            for title, svg in training_curves(read_history(path)).items()
        )
        html += (
            f'<figure class="card"><figcaption>{escape(str(path))}</figcaption>{images}</figure>'
        )
    return html


def _rows(systems: Sequence[Scores]) -> Iterator[str]:
    """The headings, then a row for each recording, with a line for each system."""
    recordings: dict[str, list[tuple[Scores, RecordingScore]]] = {}
    for system in systems:
        for scored in system.recordings:
            recordings.setdefault(scored.pair.recording, []).append((system, scored))
    figures = {
        name: [pool(s.figures for each, s in results if each is system) for system in systems]
        for name, results in recordings.items()
    }
    ders = {name: [_sortable_der(each.errors) for each in row] for name, row in figures.items()}
    worst = max(der for row in ders.values() for der in row if math.isfinite(der))
    full_bar = min(worst, 100.0) or 1.0
    headings = ["DER %", "", *_PARTS.values(), "JER %", "Speakers", "Scored s"]
    yield (
        '<div class="row headings" aria-hidden="true"><span class="name">Recording</span>'
        f'<span class="line">{"".join(f"<span>{text}</span>" for text in headings)}</span></div>'
    )
    for rank, name in enumerate(sorted(recordings, key=lambda n: -_priority(ders[n]))):
        lines = (
            _line(system.name if len(systems) > 1 else "", each, full_bar)
            for system, each in zip(systems, figures[name], strict=True)
        )
        data = json.dumps(_timeline(recordings[name], len(systems) > 1), separators=(",", ":"))
        data = escape(data, quote=False).replace("'", "&#39;")  # JSON's many quotes stay short
        yield (
            f"<details class=\"recording\" data-timeline='{data}'{' open' * (rank < _NUM_OPEN)}>"
            f'<summary class="row"><span class="name">{escape(name)}</span>{"".join(lines)}'
            "</summary></details>"
        )


def _sortable_der(errors: Errors) -> float:
    """Where no speech was scored, any false alarm is the worst and none is perfect."""
    if math.isnan(errors.der):
        return math.inf if errors.error_s else 0.0
    return errors.der


def _priority(ders: Sequence[float]) -> float:
    """One system's DER, or how far apart several systems are."""
    if len(ders) == 1:
        return ders[0]
    return max(ders) - min(ders) if max(ders) > min(ders) else 0.0


def _line(system: str, figures: Figures, full_bar: float) -> str:
    shares = percentages(figures)
    bar = "".join(
        f'<i class="{part}" style="width:{100 * shares[part] / full_bar:.1f}%"></i>'
        for part in _PARTS
        if shares[part] > 0
    )
    expected, found = map(sum, zip(*figures.speaker_counts, strict=True))
    cells = {name: figure(shares[part]) for part, name in _PARTS.items()} | {
        "JER": figure(shares["jer"]),
        "Speakers": f"{found} of {expected}",
        "Scored s": figure(figures.errors.scored_s, 0),
    }
    return (
        f'<span class="line"><b data-label="DER">{figure(shares["der"])}</b>'
        f'<span class="gauge">{escape(system)}<span class="bar">{bar}</span></span>'
        + "".join(f'<span data-label="{label}">{cell}</span>' for label, cell in cells.items())
        + "</span>"
    )


def _timeline(results: Sequence[tuple[Scores, RecordingScore]], named: bool) -> list[object]:
    """The groups of lanes that report.js draws: each channel's reference, then its hypotheses."""
    groups: dict[str, list[object]] = {}
    for system, (pair, _, mapping) in results:
        timeline = compared_timeline(pair, system.settings)
        channel = pair.name.removeprefix(pair.recording)
        region = _edges_s(merge_intervals(pair.region))
        lanes = [[label, colour, _edges_s(turns)] for label, colour, turns in timeline.reference]
        reference = {"title": f"Reference{channel}", "region": region, "lanes": lanes}
        hypothesis = {
            "title": (system.name if named else "Hypothesis") + channel,
            "region": region,
            "lanes": [[label, rgb, _edges_s(turns)] for label, rgb, turns in timeline.hypothesis],
            "mapping": list(mapping.items()),
            "unscored": _edges_s(timeline.unscored),
            "errors": [[*_edges_s([span[:2]]), *span[2:]] for span in timeline.errors],
        }
        groups.setdefault(channel, [reference]).append(hypothesis)
    return [group for channel in groups.values() for group in channel]


def _edges_s(intervals: Iterable[Interval]) -> list[float]:
    return [round(time_s, 3) for interval in intervals for time_s in interval]
