from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.bench import run
from evenhand.bench.running import stopwatch, worker
from evenhand.bench.running.jobs import Job
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.settings import plan_pairings
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.study.definition import Study
from evenhand.datasets import sharing
from evenhand.datasets.sharing import Memo
from evenhand.methods import get_method

SWEPT = ["causal-mgraph", "exponentiated-gradient", "grid-search", "linear-post", "reject-option", "gerryfair"]
METHODS = ["baseline", "massaging", "fairness-constraints", *({"id": name, "sweep": True} for name in SWEPT)]


@pytest.fixture
def jobs_of(make_loans):
    def plan(methods, classifiers):
        study = Study.read("default").replace(
            datasets=[make_loans(400)], methods=methods, classifiers=classifiers, seeds=1
        )
        code = Fingerprints()
        plan = Plan(study, plan_pairings(study, {}, code, "cpu"), code)
        return [
            job for job in plan.jobs({cell.key for cell in plan.cells}) if job.cells[0].setting.method.id != "frontier"
        ]

    return plan


def results(jobs: list[Job]):
    """Every number of every record, bit for bit, but the times."""
    return {
        key: (
            record.failed,
            record.skipped,
            repr(record.measurements),
            {name: array.tobytes() for name, array in record.arrays.items()},
            {place: (made.scores.tobytes(), made.decisions.tobytes()) for place, made in record.predictions.items()},
        )
        for job in jobs
        for key, record in worker.run_job(job).items()
    }


def test_results_are_the_same_with_and_without_sharing_in_any_order(jobs_of, monkeypatch):
    jobs = jobs_of(METHODS, ["logistic", "boosting:max_iter=3"])
    monkeypatch.setattr(worker, "MEMO", Memo(most_bytes=0))
    alone = results(jobs)
    assert not any(failed or skipped for failed, skipped, *_ in alone.values())
    for order in (jobs, jobs[::-1]):
        monkeypatch.setattr(worker, "MEMO", Memo())
        assert results(order) == alone


def test_a_classifier_is_trained_once_and_every_method_is_charged_for_it(jobs_of, monkeypatch):
    jobs = jobs_of(["reject-option", "multicalibration"], ["logistic"])
    fits, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda self, X, y: fits.append(len(y) > 0) or fit(self, X, y))
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(perf_counter=lambda: 60 * sum(fits)))  # A minute a fit.
    monkeypatch.setattr(worker, "MEMO", Memo(clock=stopwatch.time.perf_counter))
    records = [record for job in jobs for record in worker.run_job(job).values()]
    assert sum(fits) == 3  # One for each fold. A fit on no rows only checks the settings.
    assert [record.fit_seconds for record in records] == pytest.approx([180, 180], abs=5)


@pytest.mark.parametrize(
    ("method", "slow_step"),
    [
        ("unaware-threshold", "solvers.teacher.models._GroupModel.__init__"),
        ("unaware-threshold", "solvers.teacher.models._best_sharpness"),
        ("unaware-oxonfair", "solvers.teacher.models._GroupModel.__init__"),
        ("fair-teacher", "solvers.teacher.models._BoostedLabels.__init__"),
        ("fair-teacher", "generators.trees.model.ColumnTrees.__init__"),
        ("latent-debiasing", "networks.vae.TableVAE.__init__"),
        ("fairgan", "generators.gan.training._pretrained"),
        ("fairgan", "generators.gan.training._play"),
    ],
)
def test_a_swept_setting_is_charged_as_much_as_it_would_be_alone(jobs_of, monkeypatch, method, slow_step):
    clock, path = SimpleNamespace(now=0, perf_counter=lambda: clock.now), f"evenhand.methods.{slow_step}"
    step = resolve_name(path)

    def slowly(*arguments, **keywords):
        clock.now += 60
        return step(*arguments, **keywords)

    def seconds(entry):
        monkeypatch.setattr(worker, "MEMO", Memo(clock=clock.perf_counter))
        records = [record for job in jobs_of([entry], ["logistic"]) for record in worker.run_job(job).values()]
        return [record.fit_seconds for record in records if record.predictions]

    monkeypatch.setattr(path, slowly)
    monkeypatch.setattr(stopwatch, "time", clock)
    monkeypatch.setattr(sharing, "time", clock)
    entry = {"id": method, "params": get_method(method).quick_params}
    (alone,), swept = seconds(entry), seconds(entry | {"sweep": True})
    assert alone >= 60
    assert len(swept) > 1
    assert swept == pytest.approx([alone] * len(swept))


def test_a_run_leaves_no_rows_in_the_process(make_loans, tmp_path, no_charts):
    run(datasets=[make_loans(400)], methods=["baseline"], seeds=1, jobs=1, out=tmp_path / "results", quiet=True)
    assert worker.MEMO.held_bytes == 0
