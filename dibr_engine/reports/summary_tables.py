"""What the tables of a report's summary say. They are made from the summary as JSON holds it."""

from collections.abc import Iterable, Mapping, Sequence

from dibr_engine.quality.figures import FIGURES, Figure
from dibr_engine.reports.paired import CONFIDENCE
from dibr_engine.reports.rows import Row
from dibr_engine.reports.tables import Best, Table

_WITH_TRUTH = ("psnr_y", "ssim", "iv_psnr", "psnr_holes", "psnr_disocclusions", "depth_rmse", "bad_pixels")


def figure_table(names: Sequence[str], labels: Sequence[Sequence[str]], rows: Sequence[Row]) -> Table:
    """Every figure that some row has."""
    keys = _defined(FIGURES, rows)
    cells = zip(labels, _numbers(keys, rows, mark=False), strict=True)
    header = [*names, *(FIGURES[key].heading for key in keys)]
    return Table(header, [[*label, *row] for label, row in cells], len(names), (), _meanings(keys))


def ranking_table(summary: Row) -> Table:
    rows, key = summary["ranking"], summary["rank_by"]
    figure, best = FIGURES[key], rows[0]
    flicker = "flicker_holes" if _defined(["flicker_holes"], rows) else "fill_flicker"
    keys = _defined(dict.fromkeys([key, *_WITH_TRUTH, flicker, "ms"]), rows) or [key]
    lines = [
        [
            str(row["rank"] or "failed"),
            row["filler"],
            first,
            _interval(figure, row["differences"].get(best["filler"])),
            *rest,
        ]
        for row, (first, *rest) in zip(rows, _numbers(keys, rows, mark=True), strict=True)
    ]
    first, *rest = (FIGURES[key].heading for key in keys)
    scenes = sum(each[key] is not None for each in best["scenes"].values())
    notes = [f"Ranked by {figure.label}; ms is the filler's own time for one view."]
    if any("±" in line[3] for line in lines):
        notes[0] += (
            f" ± is the paired {CONFIDENCE:.0%} confidence interval, across {'frames' if scenes < 2 else 'scenes'}."
        )
    failures = [f"{row['filler']}: {row['failure']}" for row in rows if row["failure"]]
    notes = [*summary["notes"], *notes[: bool(best["rank"])], *failures]
    meanings = [figure.meaning, "The difference from the best filler, on the same frames", *_meanings(keys[1:])]
    return Table(["Rank", "Filler", first, "To the best", *rest], lines, 2, notes, meanings)


def difference_table(summary: Row) -> Table:
    figure, rows = FIGURES[summary["rank_by"]], [row for row in summary["ranking"] if row["rank"]]
    names = [row["filler"] for row in rows]
    lines = [[row["filler"], *(_interval(figure, row["differences"].get(name)) for name in names)] for row in rows]
    note = "The row's filler less the column's. Where the ± exceeds the number, these frames cannot tell them apart."
    return Table([figure.heading, *names], lines, 1, [note])


def scene_table(summary: Row) -> Table:
    key, rows = summary["rank_by"], [row for row in summary["ranking"] if row["rank"]]
    scenes = list(rows[0]["scenes"])
    lines = [[scene, *_column(key, [row["scenes"][scene] for row in rows], mark=True)] for scene in scenes]
    return Table([FIGURES[key].heading, *(row["filler"] for row in rows)], lines)


def _defined(keys: Iterable[str], rows: Sequence[Row]) -> list[str]:
    return [key for key in keys if any(row[key] is not None for row in rows)]


def _meanings(keys: Sequence[str]) -> list[str]:
    return [FIGURES[key].meaning for key in keys]


def _numbers(keys: Sequence[str], rows: Sequence[Row], *, mark: bool) -> list[tuple[str, ...]]:
    return list(zip(*(_column(key, rows, mark=mark) for key in keys), strict=True)) if keys else [()] * len(rows)


def _column(key: str, rows: Sequence[Row], *, mark: bool) -> list[str]:
    figure, values = FIGURES[key], [row[key] for row in rows]
    badness = {figure.worse * value for value in values if value is not None}
    best = figure.worse * min(badness) if mark and len(badness) > 1 else None
    return ["" if value is None else (Best if value == best else str)(figure.number(value)) for value in values]


def _interval(figure: Figure, difference: Mapping[str, float] | None) -> str:
    if difference is None:
        return ""
    mean = figure.number(difference["mean"], "+")
    return mean if difference["high"] is None else f"{mean} ± {figure.number(difference['high'] - difference['mean'])}"
