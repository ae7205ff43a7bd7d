"""What Python may give in place of a study file, and of a method's id."""

import pytest

from evenhand.bench import generate, run
from evenhand.datasets import InputError
from evenhand.methods import FairTeacher, Reweighing


def test_run_takes_every_key_of_a_study_and_classes_for_ids(tmp_path, monkeypatch, no_charts, german):
    monkeypatch.chdir(tmp_path)
    german.restore(german).to_csv("loans.csv", index=False)
    (tmp_path / "paper.csv").write_text("dataset,method,setting,metric,value\nloans,baseline,real-to-real,accuracy,0.7")
    results = run(
        datasets=[{"file": "loans.csv", "label": "credit", "favorable": "good", "protected": "sex"}],
        methods=["constant", {"id": Reweighing, "params": {"power": 0.5}}],
        seeds=1,
        name="mine",
        title="My study",
        split={"protocol": "holdout", "test": 0.2},
        frontiers=False,
        own_method=Reweighing,
        tables=[{"name": "only", "metrics": ["accuracy"], "methods": [Reweighing]}],
        plots=[{"name": "power", "method": Reweighing, "parameter": "power", "metrics": ["accuracy"]}],
        published={"file": "paper.csv", "citation": "A paper"},
        jobs=1,
    )
    context = results.manifest.context
    assert (results.folder.name, results.document.title, context.own_method) == ("mine", "My study", "reweighing")
    assert (context.tables[0].methods, context.plots[0].method) == (["reweighing"], "reweighing")
    assert [one.value for one in context.published] == [0.7]
    assert str(tmp_path) not in results.manifest.to_json()
    assert results.predictions(Reweighing)["method"].tolist() == ["reweighing"] * 200
    assert results.refit(Reweighing).method_.power == 0.5


def test_generate_takes_a_class_that_is_not_installed(make_loans):
    class Own(FairTeacher):
        id = "own"

        def sample(self, *args, **kwargs):
            raise InputError("Own was asked.")

    with pytest.raises(InputError, match="Own was asked"):
        generate(make_loans(300), method=Own)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": ["accuracy"]}, "no key of a study 'metric'. Did you mean 'metrics'"),
        ({"folder": "somewhere"}, "no key of a study 'folder'"),
        ({"trials": 0}, "at 'trials'"),
        ({"trials": 50, "against": "arena", "methods": [Reweighing]}, "only under its own trials"),
    ],
)
def test_a_wrong_key_is_refused(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(**keys, out=tmp_path)
