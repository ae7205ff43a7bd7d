"""Running jobs side by side. Results stream back, and only the parent writes them."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import joblib
from joblib.externals import loky

from evenhand.bench.running.jobs import Job
from evenhand.bench.running.worker import run_job
from evenhand.bench.store.packing import Packed
from evenhand.bench.store.record import Record

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def execute(
    jobs: Sequence[Job], *, workers: int | None, timeout: float | None, scheduler: str | None
) -> Generator[dict[str, Record], None, None]:
    """Yield each job's records as it finishes. One worker with no timeout is this process itself."""
    if scheduler and jobs:
        from evenhand.bench.running.dask_engine import on_cluster

        yield from on_cluster(jobs, scheduler, timeout)
    elif workers == 1 and timeout is None:
        yield from map(run_job, jobs)
    else:
        yield from _in_processes(jobs, min(workers or joblib.cpu_count(), len(jobs)), timeout)


class _Worker:
    """One of joblib's processes in a pool of its own. In a shared pool, one death would fail every running job."""

    def __init__(self) -> None:
        self.pool = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD)
        self.job: Job | None = None
        self.future: Future[Any] = self.pool.submit(dict)  # Starting up does not count toward a job's time.
        self.deadline = float("inf")

    def start(self, job: Job, timeout: float | None) -> None:
        self.job, self.future = job, self.pool.submit(run_job, Packed(job))
        self.deadline = time.monotonic() + (timeout or float("inf"))

    def stop(self) -> None:
        self.pool.shutdown(kill_workers=True)


def _in_processes(jobs: Sequence[Job], count: int, timeout: float | None) -> Generator[dict[str, Record], None, None]:
    waiting, workers = deque(jobs), [_Worker() for _ in range(count)]
    try:
        while workers:
            wait([worker.future for worker in workers], timeout=0.2, return_when=FIRST_COMPLETED)
            for worker in [w for w in workers if w.future.done() or time.monotonic() > w.deadline]:
                job, future = worker.job, worker.future
                if job is None or (future.done() and future.exception() is None):
                    records, fit_for_more = future.result(), True
                else:
                    records, fit_for_more = job.failure(_why(future, timeout)), False
                if waiting and fit_for_more:
                    worker.start(waiting.popleft(), timeout)
                else:
                    workers.remove(worker)
                    worker.stop()
                    workers += [_Worker()] if waiting else []
                yield records
    finally:
        for worker in workers:
            worker.stop()


def _why(future: Future[Any], timeout: float | None) -> str:
    if not future.done():
        return f"It ran past the timeout of {timeout:g} s."
    error = future.exception()
    if isinstance(error, loky.process_executor.TerminatedWorkerError):
        return "Its worker process died, by a crash or for lack of memory."
    return f"{type(error).__name__}: {error}"


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    loky.process_executor._USE_PSUTIL = False  # Or loky takes importing torch for a leak, and restarts the worker.
    if os.name == "posix":  # Elsewhere a launcher may stand between the two.
        threading.Thread(target=watch, daemon=True).start()
