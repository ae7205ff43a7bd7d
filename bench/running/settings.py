"""From a study's methods and classifiers to what is fitted. Every bad name or parameter is refused here."""

import json
import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from sklearn.pipeline import Pipeline

from evenhand.bench.running.jobs import Setting
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.store.manifest import ContenderId
from evenhand.bench.study.definition import Study
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.bench.study.method_entry import SET_BY_THE_RUN, ClassifierEntry, MethodEntry, Space
from evenhand.datasets import InputError
from evenhand.methods import Method, get_method
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.registry import plain_method
from evenhand.methods.spec import parse_spec

MOST_SETTINGS = 10_000
"""The most combinations in a method's grid."""
LONGEST_NAME = 72
"""The most characters in which an estimator is named by all of its settings."""

_OF_CLASSIFIER = "classifier "
_QUOTE = '"'

Values = dict[str, Any]


@dataclass(eq=False, kw_only=True)
class Pairing:
    """A setting with a classifier, or with none if the method has a model of its own.

    Attributes
    ----------
    classifier : str
        Its name in results, with any tuned settings.
    given, given_name, tuned
        The classifier as the study has it, the name of that, and the tuned settings.
    classifier_title : str
        The title of the classifier's entry, if it has one.
    contenders : list of ContenderId
        The contenders that may choose it.
    is_tuned : bool
        Whether it is a trial of ``tune``, which means nothing without validation rows to choose by.
    """

    setting: Setting
    classifier: str = ""
    given: Any = None
    given_name: str = ""
    classifier_title: str = ""
    tuned: dict[str, Any] = field(default_factory=dict)
    contenders: list[ContenderId] = field(default_factory=list)
    is_tuned: bool = False

    def estimator(self, classifier_params: Mapping[str, Mapping[str, Any]]) -> Any:
        """Return the classifier with the settings that it has on one dataset."""
        if self.given is None:
            return None
        settings = {**classifier_params.get(self.given_name, {}), **self.tuned}
        return make_estimator(self.given, self.setting.objective.outcome, **settings)


def plan_pairings(study: Study, plugins: Mapping[str, type[Method]], code: Fingerprints, device: str) -> list[Pairing]:
    """Return each different pairing of a study, in the order in which results list them."""
    planner = _Planner(study, code, device)
    entries = list(study.methods)
    if study.incumbent:  # The plain method runs it as it is.
        plain = plain_method().id
        if all(entry.id != plain or "classifier" in entry.params for entry in entries):
            entries.append(MethodEntry(id=plain))
    methods = [entry.given or get_method(entry.id, plugins) for entry in entries]
    if len(set(methods)) > len({method.id for method in methods}):
        raise InputError("Two different methods of this study have the same id. Give one its own id.")
    for entry, method in zip(entries, methods, strict=True):
        planner.add_entry(entry, method)
    order = {setting: position for position, setting in enumerate(planner.settings.values())}
    return sorted(planner.pairings.values(), key=lambda pairing: order[pairing.setting])


class _Planner:
    def __init__(self, study: Study, code: Fingerprints, device: str) -> None:
        self.study, self.code, self.device = study, code, device
        self.settings: dict[tuple[str, str], Setting] = {}
        self.pairings: dict[tuple[Setting, str], Pairing] = {}
        self.hashes_by_name: dict[str, list[str]] = {}
        self.incumbent = ClassifierEntry(id=study.incumbent.estimator(study.aim.outcome)) if study.incumbent else None

    def add_entry(self, entry: MethodEntry, method: type[Method]) -> None:
        """Add a contender for each classifier and each point of the grid. Strengths and tuned values are its trials."""
        grid, tune = _grid_and_tune(entry, method)
        strength = method.strength.parameter if method.strength else ""
        strengths = [{strength: value} for value in grid.pop(strength)] if strength in grid else [{}]
        for values in product(*grid.values()):
            fixed = entry.params | dict(zip(grid, values, strict=True))
            for classifier in self._classifiers(method, fixed):
                for of_method, of_classifier in self._trials(strengths, tune, classifier.tune):
                    pairing = self._pairing(self._setting(method, fixed | of_method), classifier, of_classifier)
                    pairing.is_tuned |= bool(tune or classifier.tune)
                    self._join_contender(pairing, entry.title, chosen={strength, *tune})

    def _classifiers(self, method: type[Method], given: Mapping[str, Any]) -> Sequence[ClassifierEntry]:
        if "classifier" in given:
            return [ClassifierEntry(id=given["classifier"])]
        takes_one = "classifier" in method.parameter_names()
        classifiers = self.study.classifiers if takes_one and not method.own_model else [ClassifierEntry(id=None)]
        return [self.incumbent, *classifiers] if self.incumbent and takes_one and not method.retrains else classifiers

    def _trials(
        self, strengths: list[Values], of_method: Space, of_classifier: Space
    ) -> Iterator[tuple[Values, Values]]:
        """Yield the method's and the classifier's values in each trial. Without tuning, every strength is tried."""
        if not (of_method or of_classifier):
            yield from ((strength, {}) for strength in strengths)
            return
        space = of_method | {_OF_CLASSIFIER + name: values for name, values in of_classifier.items()}
        for trial in _choose_trials(strengths, space, self.study.trials):
            classifier_values = {name: trial.pop(_OF_CLASSIFIER + name) for name in of_classifier}
            yield trial, classifier_values

    def _setting(self, method: type[Method], given: Values) -> Setting:
        resolved = check_parameters(method(**given))
        names = method.parameter_names()
        arguments = {name: resolved[name] for name in names if name not in (*SET_BY_THE_RUN, "classifier")}
        params = self._as_json(arguments)
        device = self.device if "device" in names else "cpu"
        setting = Setting(method=method, arguments=arguments, params=params, device=device, objective=self.study.aim)
        return self.settings.setdefault((method.id, params), setting)

    def _pairing(self, setting: Setting, classifier: ClassifierEntry, tuned: Values) -> Pairing:
        given_name = self._classifier_name(classifier)
        if isinstance(classifier.id, str) and (twice := tuned.keys() & parse_spec(classifier.id)[1].keys()):
            raise InputError(f"The classifier {given_name} both sets and tunes {min(twice)}. Keep one.")
        written = ",".join(
            f"{key}={json.dumps(value, default=self._name).strip(_QUOTE)}" for key, value in tuned.items()
        )
        name = f"{given_name}{',' if ':' in given_name else ':'}{written}" if tuned else given_name
        pairing = Pairing(setting=setting, classifier=name, given=classifier.id, given_name=given_name, tuned=tuned)
        pairing = self.pairings.setdefault((setting, name), pairing)
        pairing.classifier_title = pairing.classifier_title or classifier.title
        return pairing

    def _join_contender(self, pairing: Pairing, title: str, chosen: set[str]) -> None:
        fixed = {name: value for name, value in pairing.setting.arguments.items() if name not in chosen}
        contender = ContenderId(params=self._as_json(fixed), classifier=pairing.given_name, title=title)
        if contender not in pairing.contenders:
            pairing.contenders.append(contender)

    def _classifier_name(self, classifier: ClassifierEntry) -> str:
        if classifier is self.incumbent:
            return INCUMBENT
        return "" if classifier.id is None else self._name(classifier.id)

    def _as_json(self, arguments: Values) -> str:
        """Return what results call some parameters."""
        return json.dumps(arguments, default=self._name, ensure_ascii=False)

    def _name(self, value: Any) -> str:
        """Return what results call an object. Two that print alike and differ are numbered, or they would merge."""
        if isinstance(value, str):
            return value
        name = _short_name(value)
        own_hash = self.code.of_value(value)
        alike = self.hashes_by_name.setdefault(name, [])
        if own_hash not in alike:
            alike.append(own_hash)
        return name if own_hash == alike[0] else f"{name} #{alike.index(own_hash) + 1}"


def printed(value: Any) -> str:
    """Return an object's ``repr`` on one line, without what differs from run to run."""
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))


def _short_name(value: Any) -> str:
    """Return a Pipeline's last step, and only the class of an estimator that prints at length.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.pipeline import make_pipeline
    >>> pipeline = make_pipeline("passthrough", Ridge(alpha=2))
    >>> _short_name(pipeline), _short_name(GridSearchCV(pipeline, {"ridge__alpha": [1, 2]}))
    ('Ridge(alpha=2) pipeline', 'GridSearchCV(Ridge(alpha=2) pipeline)')
    """
    if isinstance(value, Pipeline):
        return f"{_short_name(value.steps[-1][1]).removesuffix(' pipeline').removesuffix('()')} pipeline"
    if len(name := printed(value)) <= LONGEST_NAME or not hasattr(value, "get_params"):
        return name
    inner = vars(value).get("estimator", vars(value).get("classifier"))
    return name.partition("(")[0] + (
        "" if inner is None else f"({inner if isinstance(inner, str) else _short_name(inner)})"
    )


def _grid_and_tune(entry: MethodEntry, method: type[Method]) -> tuple[Space, Space]:
    """Return an entry's grid with its sweep, and its space to tune. What the entry sets overrules the method's own."""
    grid = dict(entry.grid)
    if isinstance(entry.tune, dict):
        tune = dict(entry.tune)
        if twice := tune.keys() & {*entry.params, *grid}:
            raise InputError(f"{entry.id}: {min(twice)} is in tune, and in params or grid too. Keep one.")
    else:
        declared = method.tune if entry.tune else {}
        tune = {name: list(values) for name, values in declared.items() if name not in {*entry.params, *grid}}
    if entry.sweep and method.strength and method.strength.parameter not in {*entry.params, *grid, *tune}:
        grid[method.strength.parameter] = list(method.strength.grid)
    if "classifier" in tune:
        raise InputError(f"{entry.id}: the classifier cannot be in tune. Give it its own tune, among the classifiers.")
    for name in [*entry.params, *grid, *tune]:
        if name in SET_BY_THE_RUN:
            raise InputError(f"{entry.id}: a run sets {name} itself, from {SET_BY_THE_RUN[name]}.")
    require_known(method, [*entry.params, *grid, *tune], without=SET_BY_THE_RUN)
    size = math.prod(map(len, grid.values()))
    if size > MOST_SETTINGS:
        raise InputError(
            f"{entry.id}: its grid has {size:,} settings, and Evenhand's limit is {MOST_SETTINGS:,}. Use fewer values, "
            "or move them to tune, which tries a sample."
        )
    return grid, tune


def _choose_trials(
    strengths: Sequence[dict[str, Any]], space: Mapping[str, Sequence[Any]], trials: int
) -> list[dict[str, Any]]:
    """Return at most so many different combinations of a strength and a point of the space, the same in every run.

    Every strength is tried equally often, to within one. The trials that are left over are spread evenly over the
    strengths, from end to end, and a single one goes to the middle. Each strength is first tried with the first value
    of every parameter, so a small budget never leaves a method's defaults out.

    Examples
    --------
    >>> tried = _choose_trials([{"eta": 1}, {"eta": 5}, {"eta": 30}], {"l2": range(1000)}, trials=4)
    >>> [trial["eta"] for trial in tried]
    [1, 5, 5, 30]
    >>> tried[0], tried[3]
    ({'eta': 1, 'l2': 0}, {'eta': 30, 'l2': 0})
    """
    each, spare = divmod(trials, len(strengths))
    last = len(strengths) - 1
    with_spare = {round(last * number / (spare - 1)) if spare > 1 else last // 2 for number in range(spare)}
    size = math.prod(map(len, space.values()))
    rng = random.Random(0)
    chosen = []
    for position, strength in enumerate(strengths):
        wanted = min(size, each + (position in with_spare))
        numbers = {0} if wanted else set()
        while len(numbers) < wanted:
            numbers.add(rng.randrange(size))
        chosen += [strength | _point(space, number) for number in sorted(numbers)]
    return chosen


def _point(space: Mapping[str, Sequence[Any]], number: int) -> dict[str, Any]:
    """Return the combination that would have this number if all were listed."""
    point = {}
    for name, values in space.items():
        number, position = divmod(number, len(values))
        point[name] = values[position]
    return point
