"""The `dibr` command. It holds no logic, and imports the engine only inside a command, so that `--help` is quick."""

import logging
import os
import signal
import sys
from typing import NoReturn

import click

from dibr_engine.cli.compare import compare
from dibr_engine.cli.demo import demo
from dibr_engine.cli.fill import fill
from dibr_engine.cli.fillers import fillers
from dibr_engine.cli.inspect import inspect
from dibr_engine.cli.memory import reuse_freed_memory
from dibr_engine.cli.piping import pipeable
from dibr_engine.cli.plugins import GroupWithPlugins
from dibr_engine.cli.render import render
from dibr_engine.cli.repair import repair
from dibr_engine.cli.score import score
from dibr_engine.cli.stereo import stereo
from dibr_engine.errors import DibrError

_DASK_LOGS = "distributed", "distributed.client", "tornado.application"


@click.group(
    cls=GroupWithPlugins,
    commands=[*map(pipeable, (render, stereo, repair, fill)), compare, score, inspect, fillers, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="dibr-engine")
def dibr() -> None:
    """Virtual views, stereo pairs and repaired depth from video plus depth."""


def main() -> None:
    for number in signal.Signals:
        # nohup has SIGHUP ignored, and so it stays.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    # OpenCV would print its own lines about a file beside our one, and Dask its tracebacks about a lost scheduler.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("DASK_DISTRIBUTED__LOGGING", str(dict.fromkeys(_DASK_LOGS, "critical")))
    logging.getLogger("dibr_engine.compiled").setLevel(logging.INFO)
    logging.lastResort.setLevel(logging.INFO)  # type: ignore[union-attr]
    reuse_freed_memory()
    try:
        dibr(prog_name="dibr", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort as error:
        _say("interrupted", error.__cause__)
        os._exit(128 + signal.SIGINT)  # Python would wait for a thread that is in the middle of a slow filler.
    except (DibrError, OSError) as error:
        _fail(str(error), 1, error)
    except MemoryError as error:
        _fail("out of memory; fewer --workers need less", 1, error)


def _interrupt(number: int, _frame: object) -> NoReturn:
    """Unwind like Ctrl-C, which says how to go on."""
    signal.signal(number, signal.SIG_IGN)  # A closing terminal and its shell each send one.
    raise KeyboardInterrupt


def _fail(message: str, status: int, error: BaseException | None = None) -> NoReturn:
    _say(message, error)
    sys.exit(status)


def _say(message: str, error: BaseException | None) -> None:
    text = "; ".join([message, *getattr(error, "__notes__", ())])
    click.echo(f"dibr: {' '.join(text.splitlines())}", err=True)
