import numpy as np
import pytest

from evenhand.bench import Study, run
from evenhand.datasets.bias import spoil
from evenhand.datasets.splits import three_way


@pytest.fixture
def spoiled(make_loans):
    """The clean and the spoiled rows that methods learn from, after checking that the test rows are the same."""
    data = make_loans(20_000, shares=(0.5, 0.3, 0.2))
    split = three_way(data, test=0.3, validation=0.25, seed=0)

    def make(kind):
        changed, kept = spoil(data, split, kind=kind, group="b", rate=0.3, seed=0)
        assert changed.take(kept.test).digest() == data.take(split.test).digest()
        return data.take(np.r_[split.train, split.validation]), changed.take(np.r_[kept.train, kept.validation])

    return make


def test_label_bias_flips_that_share_of_one_groups_favorable_labels(spoiled):
    clean, biased = spoiled("labels")
    moved = biased.cell_sizes - clean.cell_sizes
    assert moved[1, 0] == -moved[1, 1] == pytest.approx(0.3 * clean.cell_sizes[1, 1], rel=0.1)
    assert not moved[[0, 2]].any()


def test_selection_bias_leaves_that_share_of_its_favorable_rows_out(spoiled):
    clean, biased = spoiled("selection")
    assert (biased.cell_sizes / clean.cell_sizes).ravel() == pytest.approx([1, 1, 1, 0.7, 1, 1], abs=0.03)
    assert len(clean) - len(biased) == (clean.cell_sizes - biased.cell_sizes)[1, 1]


def test_group_bias_records_that_share_in_the_other_groups(spoiled):
    clean, biased = spoiled("groups")
    was_b = clean.groups == "b"
    shares = biased.groups[was_b].value_counts(normalize=True, sort=False)
    assert shares.tolist() == pytest.approx([0.3 * 5 / 7, 0.7, 0.3 * 2 / 7], abs=0.02)
    assert biased.groups[~was_b].equals(clean.groups[~was_b])
    assert biased.y.equals(clean.y)


def test_a_study_learns_from_spoiled_rows_and_tests_on_clean_ones(make_loans, tmp_path, no_charts):
    data = make_loans(1500)
    entry = {"id": "loans", "given": data, "bias": {"kind": "labels", "group": "B", "rate": [0, 1]}}
    study = Study(name="s", datasets=[entry], methods=["aware"], seeds=1, frontiers=False)
    found = run(study, out=tmp_path, jobs=1, quiet=True).predictions(split=None)
    tested = found.query("split == 'test'")
    assert tested["label"].tolist() == data.y[tested["row"]].tolist()
    in_b = found.query("group == 'b'").groupby(["dataset", "split"])[["label", "decision"]].mean()
    assert in_b.loc["loans+labels=1", "validation"].tolist() == [0, pytest.approx(0, abs=0.02)]
    assert in_b.loc["loans+labels=0", "test"]["decision"] > 0.2
