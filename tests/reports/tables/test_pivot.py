import numpy as np
import pandas as pd
import pytest

from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.marking import marked_values
from evenhand.bench.analysis.summary import COLUMNS, summarize
from evenhand.reports.run_info import DatasetInfo, GroupInfo, MethodInfo, RunInfo
from evenhand.reports.tables.pivot import pivot
from evenhand.reports.tables.spec import TableSpec


def method(title, **declared):
    usual = {"kind": "generator", "citation": "", "control": False, "needs_group": False, "strength": None}
    return MethodInfo(title=title, defaults={"lambda1": 1, "lambda2": 3}, **usual | declared)


RUN = RunInfo(
    title="",
    protocol="Two seeds.",
    datasets=[
        DatasetInfo(
            name="loans",
            protected="sex",
            title="Loans",
            id="loans",
            groups=dict.fromkeys("fm", GroupInfo(rows=10, people=10, base_rate=0.5)),
            privileged="m",
            card={},
            notes=[],
            sha256="",
        )
    ],
    methods={"gan": method("GAN"), "plain": method("Plain", control=True, needs_group=True)},
)
CONTEXT = context_of(RUN)


def figure(name, metric, values, params="{}", classifier="logistic", setting="syn-to-real", note=""):
    split = "" if setting == "data" else "test"
    return [
        ("loans", "sex", name, params, classifier, setting, seed, split, metric, "", "", value, note * (value != value))
        for seed, value in enumerate(values)
    ]


def summary_of(*figures):
    tidy = pd.DataFrame([row for rows in figures for row in rows], columns=COLUMNS)
    return marked_values(summarize(tidy).assign(title=""), CONTEXT)


def markdown(summary, **spec):
    ((_, table),) = pivot(TableSpec(name="t", **spec), summary, CONTEXT)
    return table.to_markdown()


def test_the_finished_table():
    summary = summary_of(
        figure("plain", "accuracy", [0.9, 0.9], setting="real-to-real"),
        figure("plain", "npi", [np.nan, 0.1], setting="real-to-real", note="everyone gets the same decision"),
        figure("gan", "accuracy", [0.8, 0.82], '{"lambda1": 0.5}'),
        figure("gan", "accuracy", [0.99, 0.99], '{"lambda1": 0.5}', setting="syn-to-syn"),
        figure("gan", "npi", [0.01, 0.03], '{"lambda1": 0.5}'),
    )
    assert markdown(summary, metrics=["accuracy", "npi"], caption="Decisions.").splitlines() == [
        "Loans by sex. Decisions. Classifier: logistic. Two seeds.",
        "",
        "| Method | Accuracy ↑ | NPI ↓ |",
        "| :-- | --: | --: |",
        "| GAN (λ₁=0.5) | 0.810 ± 0.014 | 0.0200 ± 0.0141 |",
        "| *Controls* | | |",
        "| Plain <sup>a</sup> | 0.900 ± 0.000 | – <sup>b</sup> |",
        "",
        "<sup>a</sup> Uses each person's group to decide.",
        "",
        "<sup>b</sup> Undefined: in 1 of 2 seeds, everyone gets the same decision.",
    ]


def test_an_unnamed_dimension_joins_the_rows_and_table_figures_stand_beside_each_classifier():
    summary = summary_of(
        figure("gan", "dataset_risk_difference", [-0.02, -0.02], classifier="", setting="data"),
        figure("gan", "accuracy", [0.8, 0.8]),
        figure("gan", "accuracy", [0.69, 0.71], classifier="tree"),
    )
    assert markdown(summary, metrics=["dataset_risk_difference", "accuracy"]).splitlines()[4:] == [
        "| GAN | logistic | −0.020 ± 0.000 | 0.800 ± 0.000 |",
        "| GAN | tree | −0.020 ± 0.000 | 0.700 ± 0.014 |",
    ]


def test_parameters_make_grouped_headers():
    settings = ['{"lambda1": 1, "lambda2": 1}', '{"lambda1": 0, "lambda2": 1}', '{"lambda1": 1, "lambda2": 2}']
    summary = summary_of(*(figure("gan", "accuracy", [0.8, 0.8], params) for params in settings))
    spec = TableSpec(name="t", metrics=["accuracy"], rows=["metric"], columns=["lambda1", "lambda2"])
    ((_, table),) = pivot(spec, summary, CONTEXT)
    assert [(cell.text, cell.span) for cell in table.header[0]] == [("", 1), ("λ₁=1", 2), ("λ₁=0", 1)]
    assert [cell.text for cell in table.header[1]] == ["Metric", "λ₂=1", "λ₂=2", "λ₂=1"]


def test_a_value_without_rows_is_as_uncertain_as_one_seeds():
    (row,) = summary_of(figure("gan", "accuracy", [0.80, 0.81, 0.82, 0.83, 0.84])).itertuples()
    assert row.high - row.mean == pytest.approx(2.776 * 0.015811, rel=1e-3)


def test_flags_stay_when_methods_are_the_columns_and_own_models_are_named():
    summary = summary_of(
        figure("gan", "accuracy", [0.8, 0.8]),
        figure("plain", "accuracy", [0.7, 0.7], classifier="", setting="real-to-real"),
    )
    table = markdown(summary, metrics=["accuracy"], rows=["metric"], columns=["method"])
    assert "| 0.800 | 0.700 <sup>a</sup> |" in table
    assert "Classifier: logistic, except for Plain (own model)." in table


def test_figures_on_synthetic_rows_are_named_as_such():
    summary = summary_of(
        figure("plain", "accuracy", [0.7, 0.7], setting="real-to-real"),
        figure("gan", "accuracy", [0.9, 0.9], setting="syn-to-syn"),
    )
    assert "| GAN | syn-to-syn | 0.900 |" in markdown(
        summary, metrics=["accuracy"], settings=["real-to-real", "syn-to-syn"]
    )
    assert "scored on synthetic rows" in markdown(summary, metrics=["accuracy"], settings=["syn-to-syn"])


def test_a_grid_names_its_default_value_too():
    summary = summary_of(*(figure("gan", "accuracy", [0.8, 0.8], f'{{"lambda1": {w}, "lambda2": 3}}') for w in (1, 2)))
    assert "| GAN (λ₁=1) | 0.800 |\n| GAN (λ₁=2) | 0.800 |" in markdown(summary, metrics=["accuracy"])
