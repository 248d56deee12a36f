import os
import subprocess
import sys

import pytest

HELPER = "from dibr_engine import helper\n@helper\ndef value():\n    return {}\n"
KERNEL = "from dibr_engine import kernel\nfrom part import value\n@kernel\ndef whole():\n    return value()\n"


def call(folder, **environment):
    code = "from whole import whole; print(whole(), sum(whole.stats.cache_hits.values()))"
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | environment, text=True).split()


def test_the_cache_is_used_until_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "whole.py").write_text(KERNEL)
    (tmp_path / "part.py").write_text(HELPER.format(1))
    assert [call(tmp_path), call(tmp_path)] == [["1", "0"], ["1", "1"]]
    (tmp_path / "part.py").write_text(HELPER.format(2))
    assert call(tmp_path) == ["2", "0"]


@pytest.mark.parametrize("before", ["enable", "disable"])
def test_compiling_leaves_the_garbage_collector_as_it_was(tmp_path, before):
    (tmp_path / "whole.py").write_text(KERNEL + f"import gc\ngc.{before}()\nwhole()\nprint(gc.isenabled())\n")
    (tmp_path / "part.py").write_text(HELPER.format(1))
    assert call(tmp_path)[0] == str(before == "enable")


def test_kernels_run_without_a_writable_cache(tmp_path):
    (tmp_path / "whole.py").write_text(KERNEL)
    (tmp_path / "part.py").write_text(HELPER.format(1))
    (blocked := tmp_path / "__pycache__").write_text("a file, so that no folder can be made here")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert call(tmp_path, **nowhere) == ["1", "0"]
