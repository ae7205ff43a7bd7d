import json
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from evenhand.bench.auditing.audit import audit
from evenhand.datasets import InputError
from evenhand.datasets.catalog.recipe import read_shipped

INPUTS = Path(__file__).parents[2] / "inputs"
CASES = json.loads((INPUTS / "audit-cases.json").read_text())
ROLES = {"label": "outcome", "prediction": "decision", "protected": "group", "favorable": "yes"}
OPTIONS = [word for name, value in ROLES.items() for word in (f"--{name}", value)]
NAMES = {"A": "R&D | [bold]north_1[/bold]", "B": "<b>50% ~ $outh</b>", "C": "Zoë 東京"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_each_known_case_gives_its_answer(cli, case):
    done = cli("audit", INPUTS / case["args"][0], *case["args"][1:], "--format", "json")
    if "refused" in case:
        assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert all(word in done.stderr for word in case["refused"])
        return
    found = json.loads(done.stdout)
    assert all(found[key] == case[key] for key in ("rows", "dropped_rows") if key in case)
    for name, expected in case["metrics"].items():
        figure = found["metrics"][name]
        if expected is None:
            assert (figure["value"], figure["low"], figure["high"]) == (None, None, None)
            assert figure["note"]
        else:
            assert figure["value"] == pytest.approx(expected, abs=1e-6)
            assert figure["low"] <= figure["value"] <= figure["high"]


def test_propublicas_audit_with_decisions_in_their_own_coding():
    found = audit(
        read_shipped("compas"),
        label="two_year_recid",
        prediction="score_text",
        favorable=[0, "Low"],
        unfavorable=[1, "Medium", "High"],
        protected="race",
    )
    groups = json.loads(found.to_json())["groups"]
    for name, rows, wrongly_flagged, wrongly_cleared in [
        ("African-American", 3696, 0.4485, 0.2799),
        ("Caucasian", 2454, 0.2345, 0.4772),
    ]:
        figures = groups[name]["rows"], 1 - groups[name]["tpr"], groups[name]["fpr"]
        assert figures == pytest.approx((rows, wrongly_flagged, wrongly_cleared), abs=5e-5)
    assert any("Too small" in note and "'Native American' (18 rows)" in note for note in found.notes)


@pytest.mark.parametrize(
    ("selected", "ratio", "verdict", "is_settled"),
    [(600, 0.8, "every group has", False), (450, 0.6, "under four fifths of the highest selection rate: 'B'", True)],
)
def test_the_four_fifths_ratio_is_over_the_highest_rate_whoever_is_privileged(
    decisions, selected, ratio, verdict, is_settled
):
    found = audit(decisions({"A": (750, 1000), "B": (selected, 1000)}), **ROLES, privileged="B")
    assert (found.four_fifths.value, found.metrics["disparate_impact"].value) == pytest.approx((ratio, 1 / ratio))
    assert found.four_fifths.note.startswith(verdict)
    assert ("do not settle" not in found.four_fifths.note) == is_settled


def test_a_ratio_over_very_few_selections_has_no_upper_end(decisions):
    found = audit(decisions({"A": (1, 50), "B": (20, 50)}), **ROLES, privileged="A")
    figure = json.loads(found.to_json())["metrics"]["disparate_impact"]
    assert (figure["value"], figure["high"]) == (pytest.approx(20), None)
    assert "unbounded" in found.to_markdown()


def test_rejecting_everyone_is_called_out():
    assert any("same decision" in note for note in audit(INPUTS / "rejects-everyone.csv", **ROLES).notes)


def test_blank_cells_for_no_do_not_pass_as_accepting_everyone(decisions):
    table = decisions({"A": (8, 10), "B": (2, 10)}).replace({"decision": {"no": ""}})
    with pytest.raises(InputError, match="'decision' holds only 'yes' and empty cells"):
        audit(table, **ROLES)


def test_names_stay_text_in_every_format(cli, tmp_path, compile_latex):
    pd.read_csv(INPUTS / "three-groups.csv").replace({"group": NAMES}).to_csv("named.csv", index=False)
    text, md, tex = (cli("audit", "named.csv", *OPTIONS, "--format", form).stdout for form in ("text", "md", "tex"))
    assert all(name in text for name in NAMES.values())
    html = MarkdownIt("js-default", {"html": True}).render(md)
    assert ">R&amp;D | [bold]north_1[/bold]</td>" in html
    assert "<b>" not in html
    page = tmp_path / "page.tex"
    page.write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{tex}\end{{document}}"
    )
    printed = compile_latex(page)
    assert all(part in printed for part in ("R&D | [bold]north", "<b>50%", "$outh</b>", "0.700"))


@pytest.mark.parametrize(
    ("args", "message"),
    [(["nowhere.csv", *OPTIONS], "no file nowhere.csv"), (["a.csv", *OPTIONS[:4]], "--favorable and --protected")],
)
def test_a_missing_file_or_option_exits_with_2(cli, args, message):
    done = cli("audit", *args)
    assert done.exit_code == 2
    assert message in done.stderr


def test_an_audit_imports_neither_torch_nor_scikit_learn():
    script = "import sys; from evenhand.bench.cli import app; app(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, "audit", INPUTS / "clean.csv", *OPTIONS]).split()
    assert b"duckdb" in printed
    assert not {b"torch", b"sklearn"} & set(printed)


def test_a_column_that_plays_no_part_settles_a_decimal_mark(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text("income;rate;paid;lent\n1.200;0,25;1;1\n950;1;0;0\n1.500;2;0;1\n")
    found = audit(path, label="paid", prediction="lent", favorable=1, protected="income>1000")
    assert {name: group.rows for name, group in found.groups.items()} == {"income<=1000": 1, "income>1000": 2}


def test_a_marker_among_the_groups_stops_the_audit_until_it_is_named(cli):
    args = ["audit", INPUTS / "traps" / "missing-group-from-r.csv", "--label", "repaid", "--favorable", "yes"]
    args += ["--protected", "sex", "--prediction", "lent", "--privileged", "male", "--format", "json"]
    done = cli(*args)
    assert (done.exit_code, "--missing 'NA'" in done.stderr) == (2, True)
    found = json.loads(cli(*args, "--missing", "NA").stdout)
    assert (found["metrics"]["risk_difference"]["value"], found["dropped_rows"]) == (pytest.approx(0.1), 4)


def test_repeated_people_stop_the_audit(decisions):
    table = decisions({"A": (8, 20), "B": (2, 20)}).rename_axis("ref").reset_index()
    table = table.loc[table.index.repeat(12)]
    with pytest.raises(InputError, match="--person 'ref'"):
        audit(table, **ROLES)
    assert audit(table, **ROLES, person="none").groups["A"].rows == 240


@pytest.mark.parametrize(
    ("file", "column", "groups"),
    [("codes-like-decimals.csv", "job", {"1.1", "1.10"}), ("polish-windows.csv", "region", {"Łódź"})],
)
def test_groups_are_named_as_written(audit_json, file, column, groups):
    found = audit_json(INPUTS / "traps" / file, "--prediction", "repaid", "--selected", "yes", "--protected", column)
    assert groups < set(found["groups"])


def test_a_result_can_be_pickled(decisions):
    found = audit(decisions({"A": (8, 10), "B": (2, 10)}), **ROLES)
    assert pickle.loads(pickle.dumps(found)).to_markdown() == found.to_markdown()
