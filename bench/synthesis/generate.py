"""``evenhand generate``: a synthetic table in the shape of a real one, judged on real rows that were held out."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.synthesis.rare_values import without_rare_values
from evenhand.bench.synthesis.synthetic import Synthetic
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.limits import LIMITS
from evenhand.datasets.splits import three_way
from evenhand.methods import Classifier, Generator, get_method
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.solvers.teacher import Rule
from evenhand.methods.spec import parse_spec
from evenhand.metrics import METRICS, Counts
from evenhand.reports.pages.quality import Quality

HELD_OUT = 0.2
FEWEST_TO_HIDE_IN = 50
MOST_EXTRA_COPIES = 0.25
"""No table is written if its copy rate is more than this above that of held-out real rows."""
JUDGES = ("boosting", "logistic")
LOOSER_GAPS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3)


def generate(data: Dataset, *, method: str = "fair-teacher", rows: int | None = None, seed: int = 0) -> Synthetic:
    """Fit a generator on four fifths of a table, sample from it, and judge it on the other fifth.

    Parameters
    ----------
    data : Dataset
        From ``load``, ``from_file`` or ``from_frame``.
    method : str
        A generator's id, with any settings: ``"fair-teacher:gap=0.05"``.
    rows : int, optional
        By default, as many as the real table has.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> generate(load("german"), rows=500).table.shape[0]
    500
    """
    model = _generator(method, seed)
    _check_request(data, seed)
    rows = len(data) if rows is None else rows
    check_rows(rows)
    split = three_way(data, test=HELD_OUT, validation=0, seed=seed)
    real, held_out = data.take(split.train), data.take(split.test)
    train, notes = without_rare_values(real, np.random.default_rng(seed))
    with threadpool_limits(1):  # The same bits on any number of cores.
        model.begin(train)
        model.prepare_many([model], train)
        if isinstance(rule := getattr(model, "rule_", None), Rule) and rule.is_useless:
            raise InputError(_why_useless(model, rule))
        synthetic = model.sample(rows)
        audit = table_record(model, data, split)
        values = {found.metric: (found.value, found.note) for found in audit.measurements}
        if (copies := values["copy_rate"][0]) > values["holdout_copy_rate"][0] + MOST_EXTRA_COPIES:
            raise InputError(f"{copies:.0%} of the rows from {model.id} equal real ones. Choose another --method.")
        decisions = {
            (source, judge): _counts(held_out, Classifier(judge, seed).fit(table).scores(held_out.X) > 0.5, data)
            for source, table in {"synthetic": synthetic, "real": real}.items()
            for judge in JUDGES
        }
    values["dataset_risk_difference"] = METRICS["dataset_risk_difference"].measure(
        _counts(synthetic, synthetic.y, data)
    )
    real_gap = METRICS["dataset_risk_difference"].measure(_counts(real, real.y, data))
    values["holdout_dataset_risk_difference"] = real_gap
    marginals = pd.DataFrame({name: audit.arrays[f"marginals/{name}"] for name in ("columns", "real", "synthetic")})
    notes = [*data.warnings, *notes]
    quality = Quality(data.name, method, seed, rows, len(real), len(held_out), decisions, values, marginals, notes)
    assert data.layout is not None
    return Synthetic(_written(train, synthetic, seed), quality, data.layout)


def check_rows(rows: int) -> None:
    """Refuse a number of rows that cannot be made."""
    if not isinstance(rows, int | np.integer) or not 1 <= rows <= LIMITS["rows"]:
        raise InputError(f"--rows takes a whole number from 1 to Evenhand's limit of {LIMITS['rows']:,}, not {rows!r}.")


def _check_request(data: Dataset, seed: int) -> None:
    if not isinstance(data, Dataset) or data.layout is None or data.positions is None:
        raise InputError("This is no Dataset with an original table. Use load(), from_file() or from_frame().")
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"--seed takes a whole number from 0 to {2**32 - 1:,}, not {seed!r}.")
    if (people := data.person_codes.max() + 1) < FEWEST_TO_HIDE_IN:
        raise InputError(f"The table has {people} people. Hiding each among others takes {FEWEST_TO_HIDE_IN} or more.")
    if data.weights is not None:
        raise InputError(
            "A synthetic table cannot honor weights: a heavy row would come back often, and give its person away. "
            "To model the rows as they are, leave the weights out, with --drop COL in place of --weight COL."
        )


def _generator(spec: str, seed: int) -> Generator:
    name, settings = parse_spec(spec)
    method = get_method(name)
    if method.control:
        raise InputError(f"{name} is a control, which would hand out real rows. Use a generator such as fair-teacher.")
    if not issubclass(method, Generator):
        raise InputError(f"{name} makes no synthetic rows. Use a generator such as fair-teacher.")
    require_known(method, settings, without=("classifier", "random_state"))
    seeded = {"random_state": seed} if "random_state" in method.parameter_names() else {}
    return method(**check_parameters(method(**settings, **seeded)))


def _why_useless(model: Generator, rule: Rule) -> str:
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
        defaults = type(model)().get_params() | {"random_state": model.seed_}
        changed = {key: value for key, value in parameters.items() if value != defaults[key]} | {"gap": useful[0]}
        spec = ",".join(f"{key}={list(value) if isinstance(value, tuple) else value}" for key, value in changed.items())
        way_out = f"Allow a wider gap, for example with --method {model.id}:{spec.replace(' ', '')}"
    else:
        way_out = "No wider gap helps: the features say too little about the label."
    cause = (
        f"The best rule found that meets {parameters['constraint']} to within {rule.gap:g} without seeing the group "
        "is near-constant, or hardly better than a constant, so no table was written."
    )
    if (smallest := rule.group_sizes.min()) < FEWEST_TO_HIDE_IN:
        name = rule.group_names[rule.group_sizes.argmin()]
        cause += f" Group {name!r} has only {smallest} training rows: joining it to another may help."
    return "\n".join([cause, "   gap  accuracy  favorable", *lines, way_out])


def _counts(rows: Dataset, decisions: np.ndarray | pd.Series, data: Dataset) -> Counts:
    return Counts.of(rows.y, np.asarray(decisions), rows.group_codes, rows.group_names, privileged=data.privileged)


def _written(train: Dataset, synthetic: Dataset, seed: int) -> pd.DataFrame:
    """Return the rows in the real table's shape, without the unused categories that Parquet would also store."""
    table = train.restore(synthetic, random_state=seed)
    for name, column in table.select_dtypes("category").items():
        table[name] = column.cat.remove_unused_categories()
    return table
