"""Scores and comparisons as tables, as text and as JSON.

A table is a list of rows of cells, with the headings first. The report shows the same tables.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eend.scoring.pairing import count_recordings
from eend.scoring.scorer import Figures, Scores, pool
from eend.scoring.text_table import aligned, figure, json_figure

if TYPE_CHECKING:  # it needs numpy, for which scoring one system does not wait
    from eend.scoring.comparison import Bounds, Comparison

Table = list[list[str]]

_RATES = ["missed %", "false alarm %", "confusion %", "DER %", "JER %"]
_COUNT = "count right %"


def percentages(figures: Figures) -> dict[str, float]:
    errors = figures.errors
    return {
        "missed": errors.percent(errors.missed_s),
        "false_alarm": errors.percent(errors.false_alarm_s),
        "confusion": errors.percent(errors.confusion_s),
        "der": errors.der,
        "jer": figures.jer,
    }


def _rates(figures: Figures) -> list[str]:
    return [figure(value) for value in percentages(figures).values()]


def systems_table(comparison: "Comparison") -> Table:
    return [["system", *_RATES, _COUNT, "95% interval of DER"]] + [
        [
            system.name,
            *_rates(system.pooled),
            figure(system.pooled.count_accuracy, 1),
            _interval(bounds, ".2f"),
        ]
        for system, bounds in zip(comparison.systems, comparison.intervals, strict=True)
    ]


def differences_table(comparison: "Comparison") -> Table:
    return [["difference", "DER points", "95% interval", "better on", "worse on"]] + [
        [
            f"{difference.system} minus {difference.baseline}",
            f"{difference.der:+.2f}",
            _interval(difference.interval, "+.2f"),
            str(difference.num_better),
            str(difference.num_worse),
        ]
        for difference in comparison.differences
    ]


def _interval(bounds: "Bounds | None", spec: str) -> str:
    return f"{bounds[0]:{spec}} to {bounds[1]:{spec}}" if bounds else "-"


def num_speakers_table(systems: Sequence[Scores]) -> Table:
    """A row for each number of reference speakers. Of several systems it has only DER and count."""
    groups = [system.by_num_speakers() for system in systems]
    rows = {
        str(count): [group.get(count, pool([])) for group in groups]
        for count in sorted(set().union(*groups))
    }
    rows["all"] = [system.pooled for system in systems]
    if len(systems) == 1:
        headings = [*_RATES, _COUNT]
    else:
        headings = [f"{system.name} {what}" for what in ("DER %", _COUNT) for system in systems]
    table = [["speakers", "recordings", *headings]]
    for label, row in rows.items():
        rates = _rates(row[0]) if len(row) == 1 else [figure(each.errors.der) for each in row]
        accuracies = [figure(each.count_accuracy, 1) for each in row]
        num_recordings = max(len(each.speaker_counts) for each in row)
        table.append([label, str(num_recordings), *rates, *accuracies])
    return table


def text_lines(scores: Scores, by_num_speakers: bool = False) -> Iterator[str]:
    """A row a recording; the last line has the pooled figures and the settings."""
    recordings = [["recording", "scored s", *_RATES]] + [
        [pair.name, figure(figures.errors.scored_s), *_rates(figures)]
        for pair, figures, _ in scores.recordings
    ]
    yield from _paragraphs(recordings, num_speakers_table([scores]) if by_num_speakers else [])
    missed, false_alarm, confusion, der, jer = _rates(scores.pooled)
    yield (
        f"DER {der}% (missed {missed}, false alarm {false_alarm}, confusion {confusion}), "
        f"JER {jer}%, {count_recordings(len(scores.recordings))}; {_settings(scores)}"
    )


def comparison_lines(comparison: "Comparison", by_num_speakers: bool = False) -> Iterator[str]:
    """Each recording's DERs side by side, then the systems, their differences and the settings."""
    systems = comparison.systems
    columns = [system.by_recording() for system in systems]
    recordings = [["recording", "scored s", *(f"{system.name} DER %" for system in systems)]] + [
        [name, figure(first.errors.scored_s), *(figure(each[name].errors.der) for each in columns)]
        for name, first in columns[0].items()
    ]
    yield from _paragraphs(
        recordings,
        num_speakers_table(systems) if by_num_speakers else [],
        systems_table(comparison),
        differences_table(comparison),
    )
    yield f"{count_recordings(len(columns[0]))}; {_settings(systems[0])}"


def _paragraphs(*tables: Table) -> Iterator[str]:
    for table in filter(None, tables):
        yield from aligned(table)
        yield ""


def _settings(scores: Scores) -> str:
    settings = scores.settings
    overlap = "ignored" if settings.ignore_overlap else "scored"
    region = f"from {settings.uem}" if settings.uem else settings.region
    if scores.num_outside_uem:
        region = f"{region} ({settings.region} for {count_recordings(scores.num_outside_uem)})"
    return f"collar {settings.collar_s:g} s, overlap {overlap}, region {region}"


def as_json(scores: Scores) -> dict[str, object]:
    settings = scores.settings
    return {
        **_json_pooled(scores.pooled),
        "collar_s": settings.collar_s,
        "ignore_overlap": settings.ignore_overlap,
        "region": "uem" if settings.uem else settings.region,
        "uem": str(settings.uem) if settings.uem else None,
        "by_num_speakers": {
            count: _json_pooled(figures) for count, figures in scores.by_num_speakers().items()
        },
        "recordings": {
            pair.name: {
                **_json_figures(figures),
                "reference_speakers": figures.speaker_counts[0][0],
                "hypothesis_speakers": figures.speaker_counts[0][1],
                "mapping": mapping,
            }
            for pair, figures, mapping in scores.recordings
        },
    }


def comparison_json(comparison: "Comparison") -> dict[str, object]:
    return {
        "systems": [
            {
                "name": system.name,
                "hypothesis": str(system.hypothesis),
                "der_interval": _json_interval(bounds),
                **as_json(system),
            }
            for system, bounds in zip(comparison.systems, comparison.intervals, strict=True)
        ],
        "differences": [
            each._asdict()
            | {"der": json_figure(each.der), "interval": _json_interval(each.interval)}
            for each in comparison.differences
        ],
    }


def _json_interval(bounds: "Bounds | None") -> list[float | None] | None:
    return [json_figure(bound) for bound in bounds] if bounds else None


def _json_pooled(figures: Figures) -> dict[str, float | None]:
    return _json_figures(figures) | {
        "count_accuracy": json_figure(figures.count_accuracy),
        "num_recordings": len(figures.speaker_counts),
    }


def _json_figures(figures: Figures) -> dict[str, float | None]:
    values = percentages(figures) | figures.errors._asdict()
    return {name: json_figure(value) for name, value in values.items()}
