from evenhand.methods import LFR, Baseline
from evenhand.methods.preprocessors import lfr


def test_prototypes_placed_on_a_sample_narrow_the_gap_and_every_row_is_repaired(make_loans, fit, gap, monkeypatch):
    monkeypatch.setattr(lfr, "MOST_ROWS", 1500)
    train, test = make_loans(6000), make_loans(10_000, seed=1)
    model = fit(LFR(random_state=0), train)
    assert model.repaired_.X.shape == (6000, 5)
    before, after = (gap(each.predict(test.X), test.groups) for each in (fit(Baseline(), train), model))
    assert after < before / 2
    assert model.score(test.X, test.y) > 0.65
