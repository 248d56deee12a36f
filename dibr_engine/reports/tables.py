"""A table of text, set for the terminal, Markdown, LaTeX and HTML. Whatever a cell says stays text in each."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # After a line's end, they would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def printable(text: str) -> str:
    """On one line, and without codes that a terminal would obey."""
    return "".join(sign if sign.isprintable() else " " for sign in text)


class Best(str):
    """A cell that holds the best value of its column."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # So many columns are names, set flush left. The others are numbers.
    notes: Sequence[str] = ()
    meanings: Sequence[str] = ()  # Of the last columns.

    def text(self) -> str:
        rows = self._cells(str, "{}")
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if i < self.labels else str.rjust for i in range(len(widths))]
        lines = ("  ".join(pad(cell, n) for pad, cell, n in zip(pads, row, widths, strict=True)) for row in rows)
        return "\n".join([*map(str.rstrip, lines), *map(printable, self.notes)])

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", text)

        header, *rows = self._cells(escape, "**{}**")
        rule = ["---" if i < self.labels else "--:" for i in range(len(header))]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n\n".join([table, *(escape(printable(note)) for note in self.notes)]) + "\n"

    def latex(self) -> str:
        header, *rows = (
            " & ".join(row) + r" \\" for row in self._cells(lambda t: t.translate(_LATEX), r"\textbf{{{}}}")
        )
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        notes = (f"% {printable(note).translate(_LATEX)}" for note in self.notes)
        top = [r"% Needs \usepackage{booktabs}.", *notes, rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        return "\n".join([*top, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]) + "\n"

    def html(self) -> str:
        header, *rows = self._cells(html.escape, "<b>{}</b>")
        kinds = [' class="name"' * (i < self.labels) for i in range(len(header))]
        titles = [""] * (len(header) - len(self.meanings)) + [f' title="{html.escape(m)}"' for m in self.meanings]
        head = "".join(f"<th{kind}{title}>{cell}</th>" for kind, title, cell in zip(kinds, titles, header, strict=True))
        body = "".join(
            "<tr>" + "".join(f"<td{kind}>{cell}</td>" for kind, cell in zip(kinds, row, strict=True)) + "</tr>\n"
            for row in rows
        )
        notes = "".join(f'<p class="note">{html.escape(note)}</p>' for note in self.notes)
        return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>{notes}'

    def _cells(self, escape: Callable[[str], str], best: str) -> list[list[str]]:
        return [
            [(best if isinstance(cell, Best) else "{}").format(escape(printable(cell))) for cell in row]
            for row in (self.header, *self.rows)
        ]
