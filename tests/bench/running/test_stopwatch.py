import subprocess
import sys
from types import SimpleNamespace

from evenhand.bench import Study, run
from evenhand.bench.running import stopwatch
from evenhand.methods import Baseline


class Lazy(Baseline):
    def repair(self, train):
        import slow_to_import

        slow_to_import.made_up_clock.now += 3
        return train


def test_a_method_is_not_charged_for_what_it_imports_while_it_fits(make_loans, cli, tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(stopwatch, "time", clock)
    monkeypatch.setitem(sys.modules, "made_up_clock", clock)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_to_import.py").write_text("import made_up_clock\nmade_up_clock.now += 100")
    study = Study(name="s", datasets=[make_loans(300)], methods=[Lazy], seeds=1, frontiers=False)
    results = run(study, jobs=1, quiet=True)
    (cell,) = [cell for cell in results.manifest.cells if cell.contents == "predictions"]
    assert (clock.now, int(results.analysis.records[cell.key].fit_seconds)) == (103, 3)


def test_torch_is_imported_ahead_for_a_network_and_not_for_a_plain_classifier():
    code = """
import sys
from evenhand.bench.running.stopwatch import import_ahead
from evenhand.methods import get_method
for name in ("baseline", "latent-debiasing"):
    import_ahead(get_method(name))
    print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]
