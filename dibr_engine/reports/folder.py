"""The folder that a comparison is written to."""

from pathlib import Path

from dibr_engine.errors import about
from dibr_engine.io.staging import Staging
from dibr_engine.reports.contact_sheet import contact_sheet
from dibr_engine.reports.files import Reports, open_text
from dibr_engine.reports.rows import Csv, Row
from dibr_engine.reports.summary_tables import ranking_table

PAGE = "report.html"
_ENDS = ("mean", "low", "high")  # Of a difference.


class Folder(Reports):
    """Every name is claimed at the start, so that none is refused after the work."""

    def __init__(self, staging: Staging, path: Path, settings: Row) -> None:
        super().__init__(staging, [(path / name, None) for name in (PAGE, "report.jsonl", "frames.csv")], settings)
        self._path, self._figure = path, staging.claim(path / "figure.png")
        self._csv, self._markdown, self._latex = (open_text(staging, path / f"table.{e}") for e in ("csv", "md", "tex"))

    def end(self, summary: Row) -> None:
        super().end(summary)
        rows, table, sheet = summary["ranking"], ranking_table(summary), Csv(self._csv)
        worst = next(iter(self.pages[0].gallery.worst), None)
        with about(self._path):
            self._markdown.write(table.markdown())
            self._latex.write(table.latex())
            for row in rows:
                gap = row["differences"].get(rows[0]["filler"], {})
                flat = {key: value for key, value in row.items() if not isinstance(value, dict)}
                sheet.write(flat | {"rank_by": summary["rank_by"]} | {f"to_best_{e}": gap.get(e) for e in _ENDS})
            self._figure.write_bytes(contact_sheet(worst, rows))
