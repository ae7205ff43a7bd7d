"""Fitting a study to its kind of label: the defaults that follow from it, and the options that it rules out."""

from evenhand.bench.study.definition import Study
from evenhand.datasets import Dataset, InputError
from evenhand.methods.classifiers import MODELS
from evenhand.methods.spec import parse_spec
from evenhand.metrics.objective import OutcomeKind
from evenhand.metrics.outcome import LABELS
from evenhand.metrics.registry import Registry

_DEFAULTS = {"yes-or-no": (), "number": ("objective", "metrics", "criteria", "budgets", "frontiers", "classifiers")}
"""The parts that a study takes from ``default-numeric`` if it leaves them open. ``Study`` has the others' defaults."""


def suit_outcome(study: Study, kind: OutcomeKind, registry: Registry) -> Study:
    """Return the study with the defaults of a kind of label, or refuse a part that only the other kind has."""
    left_open = [name for name in _DEFAULTS[kind] if name not in study.model_fields_set]
    if _DEFAULTS[kind] and (left_open or study.stand_ins):
        usual = Study.read("default-numeric")
        study = study.replace(**{name: getattr(usual, name) for name in [*left_open, *study.stand_ins]})
    for part, way_out in _misfits(study, kind, registry):
        raise InputError(f"{part} is not for {LABELS[kind]}, which {study.datasets[0].id} has. {way_out}")
    return study


def require_outcome(data: Dataset, study: Study) -> None:
    """Refuse a dataset whose label is of another kind than the study's first."""
    if data.outcome.kind != study.aim.outcome:
        raise InputError(
            f"{data.name} has {LABELS[data.outcome.kind]}, and {study.datasets[0].id} has {LABELS[study.aim.outcome]}. "
            "Their results do not compare. Run a study for each."
        )


def _misfits(study: Study, kind: OutcomeKind, registry: Registry) -> list[tuple[str, str]]:
    """Return each part of a study that does not suit its label, with what to do."""
    criteria = [criterion.id for criterion in registry.criteria.values() if criterion.metric.suits(kind)]
    models = [parse_spec(entry.id)[0] for entry in study.classifiers if isinstance(entry.id, str)]
    models += [str(entry.params["classifier"]) for entry in study.methods if "classifier" in entry.params]
    of_others = {name for own in MODELS.values() for name in own} - MODELS[kind].keys()
    objective = "select" if study.aim.share else study.aim.title
    found = [(f"The objective {objective}", "Leave it out.")] if study.aim.outcome != kind else []
    for name in study.criteria:
        if registry.criterion(name).id not in criteria:
            found.append((f"The criterion {name}", f"The choices are: {', '.join(criteria)}."))
    for name in study.named_metrics:
        if name in registry and not registry[name].suits(kind):
            found.append((f"The metric {name}", "Leave it out."))
    for name in sorted(of_others.intersection(models)):
        found.append((f"The model {name}", f"The choices are: {', '.join(MODELS[kind])}."))
    if study.incumbent and study.incumbent.outcome not in (None, kind):
        ways = {
            "yes-or-no": "In the incumbent, say which scores are accepted, as in 'score>=660' or 'risk<0.2'.",
            "number": "Name the column of its predictions alone, or give a regressor.",
        }
        found.append((f"An incumbent with{'out' * (kind != 'number')} a cut-off", ways[kind]))
    if kind == "number":
        found += [("frontiers = true", "Leave it out.")] * study.frontiers
        for entry in study.datasets:
            if entry.bias and entry.bias.kind != "groups":
                found.append((f"A bias in {entry.bias.kind}", "Only the bias 'groups' is."))
    return found
