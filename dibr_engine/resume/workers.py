"""Pieces made by an executor's workers, which get a description of the job and read its files themselves."""

import io
import itertools
import pickle
import socket
import zlib
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError, about, one_line
from dibr_engine.resume.pieces import Pieces, require_wanted

Scheduler = str | Executor
_PACKAGES = ("dibr-engine", "av")  # Pieces can be joined only if one version of the encoders made them.
_MOST_PENDING = 256


@dataclass(frozen=True)
class _Order:
    """A film's index takes megabytes, so the description waits on the shared storage and not in each task."""

    versions: Mapping[str, str]
    description: Path
    digest: bytes  # A pickle can run code, so it must be the one that the job's own process wrote.


def made_by(scheduler: Scheduler, pieces: Pieces, indices: Sequence[int]) -> Generator[int]:
    """Yields each of `indices` when its piece is there. A worker that cannot do the job is reported first."""
    if not isinstance(scheduler, str | Executor):
        raise DibrError(f"a scheduler is an address or a concurrent.futures.Executor, not a {type(scheduler).__name__}")
    packed, description = _packed(pieces), pieces.scratch.absolute() / "description"
    with about(pieces.name):
        description.write_bytes(packed)
    order = _Order({name: version(name) for name in _PACKAGES}, description, sha256(packed).digest())
    if isinstance(scheduler, str):
        from dibr_engine.resume.cluster import cluster

        opened: Any = cluster(scheduler, partial(_admit, order))
    else:
        opened = nullcontext(scheduler)
    pending: dict[Future[None], int] = {}
    with opened as executor:
        try:
            waiting = iter(indices)
            while True:
                for index in itertools.islice(waiting, _MOST_PENDING - len(pending)):
                    pending[_outcome(partial(executor.submit, _make, order, index))] = index
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    _outcome(future.result)
                    yield pending.pop(future)
        finally:
            for future in pending:
                future.cancel()


def _outcome(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except DibrError:
        raise
    except CancelledError:
        raise DibrError("the scheduler has dropped the job") from None
    except Exception as error:
        raise DibrError(f"the workers failed: {one_line(error)}") from error


def _packed(pieces: Pieces) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            """A worker has a working folder of its own."""
            if isinstance(value, Path):
                return Path, (str(value.absolute()),)
            return super().reducer_override(value)

    try:
        Pickler(buffer := io.BytesIO()).dump(pieces)
    except (pickle.PicklingError, TypeError) as error:
        raise DibrError(f"the filler cannot be sent to the workers: {one_line(error)}") from error
    return zlib.compress(buffer.getvalue(), 1)


def _opened(order: _Order) -> Pieces:
    for name, wanted in order.versions.items():
        if version(name) != wanted:
            raise DibrError(f"has {name} {version(name)}, not {wanted}")
    require_wanted(order.description.parent)
    with about(order.description):
        if sha256(packed := order.description.read_bytes()).digest() != order.digest:
            raise DibrError("is not what the job wrote")
    try:
        pieces: Pieces = pickle.loads(zlib.decompress(packed))
    except (ImportError, AttributeError) as error:
        raise DibrError(f"lacks code that the job needs: {one_line(error)}") from error
    pieces.require_inputs()
    return pieces


def _admit(order: _Order) -> None:
    _opened(order)


def _make(order: _Order, index: int) -> None:
    with about(f"the worker on {socket.gethostname()}"):
        pieces = _opened(order)
    pieces.make(index)
