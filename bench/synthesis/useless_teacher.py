"""What to do when a teacher's rule is hardly better than ignoring the features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evenhand.datasets import Dataset
from evenhand.datasets.number_curve import count_holders
from evenhand.methods import Generator
from evenhand.methods.solvers.teacher import TeacherRule
from evenhand.metrics import METRICS

LOOSER_GAPS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3)
STANDARD_ERRORS = (0.5, 1, 1.5, 2)
FEW_TRAINING_ROWS = 50


def useless_rule(generator: Generator) -> TeacherRule | None:
    """Return a fitted generator's teacher's rule, if it has one and that is useless."""
    rule = getattr(generator, "rule_", None)
    return rule if isinstance(rule, TeacherRule) and rule.is_useless else None


def gap_within_noise(rule: TeacherRule, train: Dataset) -> float | None:
    """Return a wider gap that leaves a useful rule and that so few people could not tell from its own, if any.

    The noise is that between the two largest groups, so that a tiny group excuses no gap among the others.
    """
    largest = np.sort(count_holders(train.group_codes, train.person_codes))[-2:]
    error = np.sqrt(train.y.var() * (1 / largest).sum())
    gaps = (round(rule.gap + float(times * error), 3) for times in STANDARD_ERRORS)
    return next((gap for gap in gaps if not rule.with_gap(gap).is_useless), None)


def why_useless(model: Generator, rule: TeacherRule, defaults: Mapping[str, Any]) -> str:
    """Say what accuracy each looser gap would give, on training rows that the teacher's models did not see."""
    parameters = model.get_params()
    lines, useful = [], []
    for gap in [parameters["gap"], *(gap for gap in (*LOOSER_GAPS, 1) if gap > parameters["gap"])]:
        looser = rule.with_gap(gap)
        counts = looser.counts
        accuracy = METRICS["accuracy"].measure(counts)[0]
        favorable = counts.confusion[:, 1].sum() / counts.sizes.sum()
        lines.append(f"{gap:6g}  {accuracy:8.3f}  {favorable:9.1%}{'  useless' if looser.is_useless else ''}")
        useful += [] if looser.is_useless else [gap]
    if useful:
        usual = type(model)().get_params() | defaults | {"random_state": model.seed_}
        changed = {key: value for key, value in parameters.items() if value != usual[key]} | {"gap": useful[0]}
        spec = ",".join(f"{key}={list(value) if isinstance(value, tuple) else value}" for key, value in changed.items())
        way_out = f"Allow a wider gap, for example with --method {model.id}:{spec.replace(' ', '')}"
    else:
        way_out = "No wider gap helps: the features say too little about the label."
    cause = (
        f"The best rule found that meets {parameters['constraint']} to within {rule.gap:g} without seeing the group "
        "is near-constant, or hardly better than ignoring the features, so no table was written."
    )
    if (smallest := rule.group_sizes.min()) < FEW_TRAINING_ROWS:
        name = rule.group_names[rule.group_sizes.argmin()]
        cause += f" Group {name!r} has only {smallest} training rows: joining it to another may help."
    return "\n".join([cause, "   gap  accuracy  favorable", *lines, way_out])
