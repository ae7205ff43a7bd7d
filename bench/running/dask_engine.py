"""Running jobs on a Dask cluster. Workers need Evenhand installed, and no shared disk."""

import multiprocessing
from collections.abc import Iterable
from itertools import islice

import cloudpickle

from evenhand.bench.running.jobs import Job
from evenhand.bench.running.local_engine import Finished, run_in_processes
from evenhand.bench.running.worker import MEMO, run_job
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.store.pickling import pack
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError

_CODE = Fingerprints()


def run_on_cluster(jobs: Iterable[Job], address: str, timeout: float | None) -> Finished:
    """Yield each job's records as it finishes. Few jobs are under way at once, since each carries its data."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Evenhand with its 'dask' extra.") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error

    with client:
        waiting, finishing = iter(jobs), as_completed()
        running: dict[object, Job] = {}
        while True:
            room = 2 * max(sum(client.nthreads().values()), 1) - len(running)
            for job in islice(waiting, max(room, 0)):
                future = client.submit(_run, pack(job), _installed_code(job), timeout, pure=False)
                running[future] = job
                finishing.add(future)
            if not running:
                client.run(_forget_shared_work, on_error="ignore")
                return
            future = next(finishing)
            job = running.pop(future)
            if future.status == "finished":
                yield future.result()
            else:
                yield job.failure(f"The cluster lost it: {'cancelled' if future.cancelled() else future.exception()}")


def _forget_shared_work() -> None:
    """A cluster's workers outlive the run, and should not keep its rows."""
    MEMO.clear()


def _installed_code(job: Job) -> dict[str, str]:
    """Return the hashes of the modules that a worker imports. Plugin files and notebook classes travel with the job."""
    sent = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    modules = {run_job.__module__, *(cell.setting.method.__module__ for cell in job.cells)} - sent
    return {module: _CODE.of_module(module) for module in modules}


def _run(pickled: bytes, code: dict[str, str], timeout: float | None) -> dict[str, Record]:
    job: Job = cloudpickle.loads(pickled)
    # The results of other code would be stored under the keys of the client's code.
    if any(_CODE.of_module(module) != code[module] for module in code):
        return job.failure("The worker has other versions of Evenhand, a plugin or a library than this machine.")
    if timeout is None:
        return run_job(job)
    # Dask cannot stop a task, so the job gets a process that can be stopped. Only a daemon may not start one.
    multiprocessing.current_process().daemon = False
    (records,) = run_in_processes([job], 1, timeout)
    return records
