"""The stages of a command: how far each is, and doing its parts side by side."""

import gc
import io
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import joblib
import psutil
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

_work: list[Any] = []
"""The function and the items of the stage that is under way. A forked process has it without any pickling."""
_older: dict[int, Any] = {}
"""By address, the objects that were there before the fork. Each process has them at the same one."""


def can_fork() -> bool:
    """Whether a copy of this process is safe to work in. It is on Linux, if no other thread could hold a lock."""
    may_have_children = not multiprocessing.current_process().daemon
    return sys.platform == "linux" and may_have_children and int(psutil.Process().num_threads()) == 1


@dataclass(frozen=True)
class Stages:
    """Where progress is shown, and how many processes may work at once. None is one for each core."""

    console: Console = field(default_factory=lambda: Console(quiet=True))
    jobs: int | None = 1

    @contextmanager
    def bar(self, title: str, total: int, done: int = 0, *, stays: bool = False) -> Iterator[Callable[[int], None]]:
        """Give a function that advances a bar. One that ``stays`` also leaves a line in a log."""
        is_shown = done < total and (stays or self.console.is_terminal or self.console.is_jupyter)
        with Progress(
            *(title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "so far,", TimeRemainingColumn(), "left"),
            console=self.console,
            auto_refresh=False,  # That takes a thread, which would rule out forking.
            speed_estimate_period=math.inf,  # Parts differ too much in length to go by the last few.
            transient=not stays,
            disable=self.console.quiet or not is_shown,
        ) as progress:
            task = progress.add_task(title, total=total, completed=done)

            def advance(steps: int) -> None:
                progress.advance(task, steps)
                progress.refresh()

            advance(0)  # The speed is measured from here.
            yield advance

    def each(self, title: str, function: Callable[[_Item], _Answer], items: Sequence[_Item]) -> list[_Answer]:
        """Return a function's answer for each item. It may run in a copy of this process, so it must change nothing.

        What fails in a copy is done again here, where its error is raised as usual.
        """
        workers = min(self.jobs or joblib.cpu_count(), len(items))
        answers = []
        with self.bar(title, len(items)) as advance, _forked(function, items, workers) as futures:
            for item, future in zip(items, futures, strict=True):
                answers.append(pickle.loads(future.result()) if future and not future.exception() else function(item))
                advance(1)
        return answers


@contextmanager
def _forked(
    function: Callable[[_Item], Any], items: Sequence[_Item], workers: int
) -> Iterator[Sequence[Future[bytes] | None]]:
    """Give each item's pickled answer to come, or None if it is left to this process."""
    if workers < 2 or not can_fork():
        yield [None] * len(items)
        return
    _work[:] = function, items
    _older.update((id(one), one) for one in gc.get_objects())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), initializer=_follow_parent)
    try:
        yield [pool.submit(_answer, position) for position in range(len(items))]
    finally:
        pool.shutdown(cancel_futures=True)
        _work.clear()
        _older.clear()


def _follow_parent() -> None:
    """End at Ctrl-C, and when the parent does, even if it is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # A collection would copy every page that it visits.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _answer(position: int) -> bytes:
    function, items = _work
    packed = io.BytesIO()
    _Pickler(packed).dump(function(items[position]))
    return packed.getvalue()


class _Pickler(pickle.Pickler):
    """Sends only what is new, so that an answer points at the parent's own objects and not at copies of them."""

    def reducer_override(self, one: Any) -> Any:
        return (_older_object, (id(one),)) if id(one) in _older and one is not _older_object else NotImplemented


def _older_object(address: int) -> Any:
    return _older[address]
