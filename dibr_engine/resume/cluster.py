"""A connection to a Dask scheduler. Nothing else in the engine touches the network."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from dibr_engine.errors import DibrError, about, one_line

_PATIENCE = 10  # Seconds, for the scheduler and for its first worker.


@contextmanager
def cluster(address: str, admit: Callable[[], None]) -> Iterator[Executor]:
    """`admit` is called on every worker first, and raises if that one cannot do the job."""
    try:
        from distributed import Client
    except ImportError:
        raise DibrError(
            '--scheduler needs Dask: install the engine with its extra, as in pip install ".[cluster]"'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise DibrError("--scheduler needs an address, such as tcp://host:8786")
    with about(address, ValueError):
        client = Client(address, timeout=_PATIENCE, set_as_default=False, name="dibr")
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise DibrError(f"{address}: has no workers; start one with: dask worker {address}") from None
        for worker, error in sorted(client.run(admit, on_error="return").items()):
            if error is not None:
                raise DibrError(f"the worker {worker}: {error if isinstance(error, DibrError) else one_line(error)}")
        yield client.get_executor(pure=False)
