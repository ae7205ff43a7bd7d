from evenhand.bench.analysis.task import Point, SettingResult
from evenhand.bench.analysis.winner import choose_setting
from evenhand.metrics import METRICS

PARITY, RATIO = METRICS.criterion("demographic-parity"), METRICS.criterion("impact-ratio")


def setting(accuracy, gap, *, near_constant=False, is_useless=False):
    """A result that has no test rows, so a choice that looked at them would fail."""
    point = Point(objective=accuracy, gaps={PARITY.id: gap, RATIO.id: gap}, near_constant=near_constant)
    return SettingResult(cell=None, validation=point, test=None, regrets={}, is_useless=is_useless)


def choice(settings, budget, criterion=PARITY):
    return settings.index(choose_setting(settings, criterion, budget))


def test_the_choice_is_the_most_accurate_setting_within_the_budget():
    settings = [setting(0.9, 0.3), setting(0.85, -0.04), setting(0.8, 0)]
    assert [choice(settings, budget) for budget in (0.5, 0.05, 0.01)] == [0, 1, 2]
    assert choice(settings[:2], 0.01) == 1  # None meets it, and this comes nearest.


def test_a_ratio_of_exactly_the_floor_meets_it():
    assert choice([setting(0.9, 0.79), setting(0.85, 0.6 / 0.75), setting(0.8, 0.9)], 0.8, RATIO) == 1


def test_a_near_constant_useless_or_undefined_setting_is_passed_over():
    for flawed in (setting(0.9, 0, near_constant=True), setting(0.9, 0, is_useless=True), setting(0.9, float("nan"))):
        assert choice([flawed, setting(0.8, 0.3)], 0.05) == 1
