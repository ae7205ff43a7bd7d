import numpy as np

from evenhand.methods import Baseline, GroupDRO


def test_the_worst_cells_accuracy_rises(make_loans):
    train = make_loans(6000, shares=(0.6, 0.3, 0.1), seed=0)
    test = make_loans(60_000, shares=(0.6, 0.3, 0.1), seed=1)  # So that the smallest cell's accuracy is no noise.

    def worst_cell(model):
        return (model.fit_dataset(train).predict(test.X) == test.y).groupby([test.groups, test.y]).mean().min()

    for seed in range(3):
        before = worst_cell(Baseline(classifier="mlp:steps=150", random_state=seed))
        assert worst_cell(GroupDRO(eta=0.1, steps=150, random_state=seed)) > before + 0.05


def test_the_adjustment_favors_the_smallest_cell_and_labels_can_keep_their_shares(make_loans):
    rows = make_loans(shares=(0.9, 0.1))
    model = GroupDRO(eta=0.1, adjustment=100, balance_labels=False, steps=20, random_state=0).fit_dataset(rows)
    np.testing.assert_allclose(model.cell_weights_, [[0, 0], [1 - rows.y.mean(), rows.y.mean()]], atol=1e-3)
