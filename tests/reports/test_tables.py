import csv
import io

import pytest

from dibr_engine.reports.rows import Csv
from dibr_engine.reports.tables import Best, Table


def table(name):
    return Table(["Filler", "dB"], [[name, Best("1.0")]], notes=[name])


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", " =1"])
def test_a_name_is_no_formula_in_csv(name):
    Csv(file := io.StringIO()).write({"filler": name, "other": 'a,"b"\n', "gap": -1.5, "cut": True, "ssim": None})
    assert list(csv.reader(io.StringIO(file.getvalue())))[1] == [f"'{name}", 'a,"b"\n', "-1.5", "1", ""]


def test_latex():
    lines = table("\\input{x}_%&$#\n\\end").latex().splitlines()
    escaped = r"\textbackslash{}input\{x\}\_\%\&\$\# \textbackslash{}end"
    assert lines[1:] == [
        f"% {escaped}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Filler & dB \\",
        r"\midrule",
        escaped + r" & \textbf{1.0} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_markdown():
    assert table("a|<b>*[c](d)").markdown().splitlines()[2] == r"| a\|\<b\>\*\[c\](d) | **1.0** |"


def test_the_terminal_gets_no_control_codes():
    assert table("a\x1b[2J").text() == "Filler   dB\na [2J   1.0\na [2J"
