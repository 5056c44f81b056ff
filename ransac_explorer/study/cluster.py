"""Running a study's tasks on a Dask cluster, which also reruns those of a lost worker."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from ransac_explorer import __version__
from ransac_explorer.study.running import RemoteRun

CONNECT_SECONDS = 3
WORKER_SECONDS = 5


@contextmanager
def cluster_run(address: str, progress: Callable[[Any], None] | None = None) -> Iterator[RemoteRun]:
    """A run on the scheduler at `address`; `ValueError` if it cannot be used."""
    try:
        import distributed
    except ImportError:
        raise ValueError("A scheduler needs Dask: install the extra 'ransac-explorer[cluster]'.") from None
    # Dask logs a traceback for each fault that is explained below in a sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
    try:
        # Given no address, Dask would quietly start a cluster of its own.
        if not address.strip():
            raise ValueError("the address is empty")
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, AssertionError, OverflowError) as error:
        cause = "nothing answered" if isinstance(error, OSError) else "that is no address"
        raise ValueError(
            f"Could not reach a Dask scheduler at '{address}': {cause}. An address looks like "
            "tcp://HOST:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ValueError(f"The scheduler at '{address}' has no workers: start 'dask worker'.") from None
        _require_same_version(client)
        try:
            threads = sum(client.nthreads().values())
            yield RemoteRun(client.get_executor(pure=False), threads, progress=progress)
        except (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError) as error:
            raise ValueError(
                f"The cluster at '{address}' stopped working. Finished runs are kept: run again to resume."
            ) from error


def _require_same_version(client: Any) -> None:
    # A lambda travels by value, so it also runs on a worker that lacks this package.
    versions = client.run(lambda: __import__("ransac_explorer").__version__, on_error="return")
    for worker, version in versions.items():
        if version != __version__:
            raise ValueError(f"The worker at {worker} needs ransac-explorer {__version__} installed.")
