"""Standard output kept for the video alone, whatever a filler prints."""

import functools
import io
import os
import sys
from typing import Any

import click


class _Piped(io.TextIOWrapper):
    """Its `buffer` leads to the real standard output, and its text to standard error."""

    def write(self, text: str) -> int:
        return sys.stderr.write(text)

    def flush(self) -> None:
        sys.stderr.flush()

    def fileno(self) -> int:
        return sys.stderr.fileno()


def pipeable(command: click.Command) -> click.Command:
    """Divert text once an output is named -. That is before a filler's file is run, which may print too."""
    run = command.callback
    assert run

    @functools.wraps(run)
    def diverted(**options: Any) -> Any:
        if "-" in options.values():
            _divert_text()
        return run(**options)

    command.callback = diverted
    return command


def _divert_text() -> None:
    """Compiled code and child processes write to the descriptor, some only at exit, so it is never put back."""
    descriptor = sys.stdout.fileno()
    video = os.fdopen(os.dup(descriptor), "wb")
    os.dup2(sys.stderr.fileno(), descriptor)
    sys.stdout = _Piped(video)
