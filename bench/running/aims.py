"""Pointing methods at a study's criteria, so that each leaderboard has settings that aim at its own."""

from typing import get_args, get_type_hints

from evenhand.bench.study.definition import Study
from evenhand.bench.study.method_entry import MethodEntry
from evenhand.datasets import InputError
from evenhand.methods import Method, get_method
from evenhand.methods.parameters import check_parameters
from evenhand.methods.plugins import Plugins


def aim_at_criteria(study: Study, plugins: Plugins) -> Study:
    """Return the study with each ``constraint`` that it leaves open set to every criterion that the method offers."""
    wanted = dict.fromkeys(plugins.metrics.criterion(name).constraint for name in study.criteria)

    def aimed(entry: MethodEntry) -> MethodEntry:
        method = entry.given or get_method(entry.id, plugins)
        is_set = "constraint" in {*entry.params, *entry.grid, *(entry.tune if isinstance(entry.tune, dict) else ())}
        if is_set or "constraint" not in method.parameter_names():
            return entry
        offered = get_args(get_type_hints(method.__init__).get("constraint"))
        constraints = [name for name in wanted if name in offered and _accepts(method, entry, name)]
        return entry.model_copy(update={"grid": {"constraint": constraints} | entry.grid}) if constraints else entry

    return study.model_copy(update={"methods": list(map(aimed, study.methods))})


def _accepts(method: type[Method], entry: MethodEntry, constraint: str) -> bool:
    """Whether a constraint makes sense with an entry's other parameters. Planning reports any that are wrong."""
    known = {name: value for name, value in entry.params.items() if name in method.parameter_names()}
    try:
        check_parameters(method(**known, constraint=constraint))
    except InputError:
        return False
    return True
