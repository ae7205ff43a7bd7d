"""Running jobs on this machine. Records stream back, and only the parent writes them."""

import gc
import math
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from itertools import groupby
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import cloudpickle
import numpy as np
import psutil
from joblib.externals.loky.backend import get_context

from evenhand.bench.analysis.stages import can_fork
from evenhand.bench.running.failures import attempt
from evenhand.bench.running.jobs import Job, SplitData
from evenhand.bench.running.worker import MEMO, run_job
from evenhand.bench.store.pickling import pack
from evenhand.bench.store.record import Record

Finished = Generator[dict[str, Record], None, None]
"""Each job's records, as it finishes."""

_Lane = tuple[SplitData, int]
"""A dataset and a seed, whose jobs have the same training rows."""

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


def run_here(jobs: Iterable[Job]) -> Finished:
    """Run the jobs in this process, which keeps nothing of their work afterward."""
    try:
        for job in jobs:
            with _printing_to_stderr():
                records = run_job(job)
            yield records
    finally:
        MEMO.clear()


def run_in_processes(jobs: Iterable[Job], most_workers: int, timeout: float | None) -> Finished:
    """Run the jobs side by side. A worker that dies, or that outlasts the timeout, costs only its own job."""
    waiting = JobQueue(jobs)
    workers: list[_Worker] = []
    try:
        while len(workers) < most_workers and (job := waiting.take([worker.job for worker in workers])):
            workers.append(_Worker(job, timeout))
        while workers:
            wait([worker.connection for worker in workers], timeout=0.2)
            for worker in list(workers):
                records = worker.collect()
                if records is None:
                    continue
                following = waiting.take([other.job for other in workers if other is not worker], after=worker.job)
                if following is not None and worker.can_take(following):
                    worker.send(following)
                else:
                    workers.remove(worker)
                    worker.stop()
                    workers += [] if following is None else [_Worker(following, timeout)]
                yield records
    finally:
        for worker in workers:
            worker.stop()


class JobQueue:
    """Which job a worker gets next. Work is shared within a process, so a worker stays with the rows that it has.

    Two workers divide one seed's jobs only when no other seed is left to start on.
    """

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._datasets = groupby(jobs, key=lambda job: job.rows)  # Each is loaded when its turn is near.
        self._lanes: dict[_Lane, list[Job]] = {}

    def take(self, running: Sequence[Job], after: Job | None = None) -> Job | None:
        """Return a job for the worker that has just finished one, while others are running. None if all are taken."""
        lane = _lane(after) if after and _lane(after) in self._lanes else self._least_busy_lane(running)
        if lane is None:
            return None
        waiting = self._lanes[lane]
        own = _method(after) if after and _lane(after) == lane else None
        of_others = {_method(job) for job in running if _lane(job) == lane}
        job = min(waiting, key=lambda job: (_method(job) != own, _method(job) in of_others))
        waiting.remove(job)
        if not waiting:
            del self._lanes[lane]
        return job

    def _least_busy_lane(self, running: Sequence[Job]) -> _Lane | None:
        busy = [_lane(job) for job in running]
        if all(lane in busy for lane in self._lanes):
            _, jobs = next(self._datasets, (None, ()))
            for job in jobs:
                self._lanes.setdefault(_lane(job), []).append(job)
        return min(self._lanes, key=busy.count, default=None)


def _lane(job: Job) -> _Lane:
    return job.rows, job.cells[0].seed


def _method(job: Job) -> str:
    return job.cells[0].setting.method.id


class _Worker:
    """A process with its job.

    Where that is safe it is a copy of this one, with nothing to import. Otherwise it is one of joblib's, which start
    without running a user's script again.
    """

    def __init__(self, job: Job, timeout: float | None) -> None:
        context = get_context("loky")
        self.connection, their_end = context.Pipe()
        self.process: BaseProcess
        environment = _ONE_THREAD if job.needs_gpu else _ONE_THREAD | _NO_GPU
        if can_fork() and not job.needs_gpu:
            arguments = their_end, self.connection, environment
            self.process = multiprocessing.get_context("fork").Process(target=_serve_as_copy, args=arguments)
        else:
            self.process = context.Process(target=_serve, args=(their_end,), env=environment)
        self.process.start()
        their_end.close()
        self.job, self.timeout = job, timeout
        self.deadline = math.inf  # Starting up does not count toward a job's time.
        self.is_sound = True

    def can_take(self, job: Job) -> bool:
        return self.is_sound and job.needs_gpu == self.job.needs_gpu

    def send(self, job: Job) -> None:
        self.job = job
        with suppress(ConnectionError):  # It has died, which ``collect`` will find.
            self.connection.send_bytes(pack(job))
        self.deadline = time.monotonic() + (self.timeout or math.inf)

    def collect(self) -> dict[str, Record] | None:
        """Return the job's records, or None while it runs."""
        try:
            if not self.connection.poll():
                is_late = time.monotonic() > self.deadline
                return self._lose(f"It ran past the timeout of {self.timeout:g} s.") if is_late else None
            answer: dict[str, Record] | Record | None = self.connection.recv()
        except (EOFError, OSError):
            return self._lose("Its worker process died, by a crash or for lack of memory.")
        if answer is None:  # It has started up.
            self.send(self.job)
            return None
        return self.job.failure(answer.failed) if isinstance(answer, Record) else answer

    def stop(self) -> None:
        """End the process, and any that a method started in it."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.process.pid)
            for doomed in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    doomed.kill()
        self.process.join()
        self.connection.close()

    def _lose(self, reason: str) -> dict[str, Record]:
        self.is_sound = False
        return self.job.failure(reason)


def _serve_as_copy(connection: Connection, parents_end: Connection, environment: dict[str, str]) -> None:
    parents_end.close()  # Or the parent's death would go unnoticed.
    os.environ.update(environment)
    np.random.seed()  # noqa: NPY002  Otherwise a method that draws without a seed would draw the same in each copy.
    _serve(connection)


def _serve(connection: Connection) -> None:
    """Answer jobs until the parent ends, even if it is killed. Ctrl-C is left to the parent."""
    received: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                received.put(connection.recv_bytes())
        os._exit(1)

    def unpack_and_run(packed: bytes) -> dict[str, Record]:
        return run_job(cloudpickle.loads(packed))

    gc.freeze()  # The libraries' objects are here to stay, so no collection need visit them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=listen, daemon=True).start()
    with suppress(ConnectionError):
        connection.send(None)
        while True:
            with _printing_to_stderr():
                answer = attempt(partial(unpack_and_run, received.get()))
            connection.send(answer)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep what methods and libraries print, from Python or from C, away from the tables on standard output."""
    sys.stdout.flush()
    original = os.dup(_STANDARD_OUTPUT)
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, _STANDARD_OUTPUT)
        os.close(original)
