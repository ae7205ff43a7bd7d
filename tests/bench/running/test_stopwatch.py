import builtins
import gc
import sys
from types import SimpleNamespace

import pytest

from evenhand.bench.running import stopwatch


def test_the_clock_stands_still_during_an_import(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(stopwatch, "time", clock)
    monkeypatch.setattr(stopwatch._imports, "seconds", 0)
    monkeypatch.setitem(sys.modules, "made_up_clock", clock)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_to_import.py").write_text("import made_up_clock\nmade_up_clock.now += 100")
    usual_import = builtins.__import__
    with stopwatch.timing_imports():
        import slow_to_import  # noqa: F401

        clock.now += 3
    assert (clock.now, stopwatch.working_time()) == (103, 3)
    assert builtins.__import__ is usual_import


def test_garbage_is_collected_again_after_an_import_that_fails():
    with stopwatch.timing_imports(), pytest.raises(ImportError):
        import no_such_module  # noqa: F401
    assert gc.isenabled()
