"""Which job a worker gets next. Work is shared within a process, so a worker stays with the rows that it has."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from evenhand.bench.running.jobs import Job, Rows

_Lane = tuple[Rows, int]
"""A dataset and a seed, whose jobs have the same training rows."""


class JobQueue:
    """Jobs by dataset and seed. Two workers divide one seed's jobs only when no other seed is left to start on."""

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
