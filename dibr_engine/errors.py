"""The errors that the engine raises on purpose. Each message is one line, fit to show to a user."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


class DibrError(Exception):
    """A file, camera or option that cannot be used."""


class FillerError(DibrError):
    """A filler crashed or broke its contract."""


def one_line(error: BaseException) -> str:
    """Somebody else's exception, short enough to stand in one of our messages."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def place_of(error: BaseException) -> str:
    """Where somebody else's code failed: the last line that ran in the file that the engine called, if any."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if Path(__file__).parent not in Path(frame.filename).parents]
    lines = [frame.lineno for frame in theirs if frame.filename == theirs[0].filename]
    return f" ({Path(theirs[0].filename).name}, line {lines[-1]})" if lines else ""


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise DibrError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")


@contextmanager
def about(subject: object, *library_errors: type[Exception]) -> Iterator[None]:
    """Put the name of a file or camera before any complaint from the block: ours, the system's or a library's."""
    caught: tuple[type[Exception], ...] = (DibrError, OSError, *library_errors)
    try:
        yield
    except BrokenPipeError:
        raise
    except caught as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise DibrError(f"{subject}: {cause}") from error
