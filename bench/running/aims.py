"""Pointing methods at a study's criteria, so that each leaderboard has settings that aim at its own."""

from evenhand.bench.study.definition import Study
from evenhand.bench.study.method_entry import MethodEntry
from evenhand.methods import get_method
from evenhand.methods.parameters import offered_constraints
from evenhand.methods.plugins import Plugins


def aim_at_criteria(study: Study, plugins: Plugins) -> Study:
    """Return the study with each ``constraint`` that it leaves open set to every criterion that the method offers."""
    wanted = dict.fromkeys(plugins.metrics.criterion(name).constraint for name in study.criteria)

    def aimed(entry: MethodEntry) -> MethodEntry:
        method = entry.given or get_method(entry.id, plugins)
        is_set = "constraint" in {*entry.params, *entry.grid, *(entry.tune if isinstance(entry.tune, dict) else ())}
        if is_set:
            return entry
        known = {name: value for name, value in entry.params.items() if name in method.parameter_names()}
        offered = offered_constraints(method, known)  # Planning reports any parameter that is wrong.
        constraints = [name for name in wanted if name in offered]
        return entry.model_copy(update={"grid": {"constraint": constraints} | entry.grid}) if constraints else entry

    return study.model_copy(update={"methods": list(map(aimed, study.methods))})
