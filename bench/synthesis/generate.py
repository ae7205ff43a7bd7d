"""``evenhand generate``: a synthetic table in the shape of a real one, judged on real rows that were held out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.synthesis.rare_values import without_rare_values
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.splits import three_way
from evenhand.methods import Classifier, Generator, get_method
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.solvers.teacher import Rule
from evenhand.methods.spec import parse_spec
from evenhand.metrics import METRICS, Counts
from evenhand.reports.formats.files import spreadsheet_csv, write_whole
from evenhand.reports.pages.quality import Quality

HELD_OUT = 0.2
FEWEST_ROWS = 50
MOST_EXTRA_COPIES = 0.25
"""No table is written if its copy rate is more than this above that of held-out real rows."""
JUDGES = ("boosting", "logistic")
LOOSER_GAPS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3)


@dataclass(frozen=True, eq=False)
class Synthetic:
    """A synthetic table with the real one's columns, and the figures of its quality report."""

    table: pd.DataFrame
    quality: Quality

    def save(self, out: str | Path) -> Path:
        """Write the table as CSV or Parquet and the report beside it. Return the report's path."""
        out = Path(out)
        report = report_path(out)
        content = spreadsheet_csv(self.table) if out.suffix.lower() == ".csv" else _parquet(self.table)
        page = self.quality.to_html()
        write_whole(out, content)
        write_whole(report, page)
        return report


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
    rows = len(data) if rows is None else rows
    if rows < 1 or not 0 <= seed < 2**32:
        raise InputError(f"Ask for 1 row or more, and a seed from 0 to {2**32 - 1:,}.")
    if data.layout is None:
        raise InputError("This Dataset has no original table. Make it with load(), from_file() or from_frame().")
    if len(data) < FEWEST_ROWS:
        raise InputError(f"The table has {len(data)} rows. Hiding people among the others takes {FEWEST_ROWS} or more.")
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
        figures = {figure.metric: (figure.value, figure.note) for figure in audit.measurements}
        if (copies := figures["copy_rate"][0]) > figures["holdout_copy_rate"][0] + MOST_EXTRA_COPIES:
            raise InputError(f"{copies:.0%} of the rows from {model.id} equal real ones. Choose another --method.")
        decisions = {
            (source, judge): _counts(held_out, Classifier(judge, seed).fit(table).scores(held_out.X) > 0.5, data)
            for source, table in {"synthetic": synthetic, "real": real}.items()
            for judge in JUDGES
        }
    figures["dataset_risk_difference"] = METRICS["dataset_risk_difference"].measure(
        _counts(synthetic, synthetic.y, data)
    )
    real_gap = METRICS["dataset_risk_difference"].measure(_counts(real, real.y, data))
    figures["holdout_dataset_risk_difference"] = real_gap
    marginals = pd.DataFrame({name: audit.arrays[f"marginals/{name}"] for name in ("columns", "real", "synthetic")})
    quality = Quality(data.name, method, seed, rows, len(real), len(held_out), decisions, figures, marginals, notes)
    return Synthetic(_written(train, synthetic, seed), quality)


def report_path(out: Path, *, source: Path | None = None) -> Path:
    """Return where a table's report goes, or refuse a file name that cannot take the table."""
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell the format of {out}. End --out with .csv or .parquet.")
    report = out.with_name(f"{out.name}.html")
    for path in (out, report):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name another file with --out.")
        if source is not None and source.exists() and path.exists() and path.samefile(source):
            raise InputError(f"{path} is the real table, which would be lost. Name another file with --out.")
    return report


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
    if (smallest := rule.group_sizes.min()) < FEWEST_ROWS:
        name = rule.group_names[rule.group_sizes.argmin()]
        cause += f" Group {name!r} has only {smallest} training rows: joining it to another may help."
    return "\n".join([cause, "   gap  accuracy  favorable", *lines, way_out])


def _counts(rows: Dataset, decisions: np.ndarray | pd.Series, data: Dataset) -> Counts:
    return Counts.of(rows.y, np.asarray(decisions), rows.group_codes, rows.group_names, privileged=data.privileged)


def _parquet(table: pd.DataFrame) -> bytes:
    """Parquet cannot hold the categories that ``pandas.cut`` makes, so those become text."""
    categories = table.select_dtypes("category").items()
    cut = {
        name: column.cat.rename_categories(str)
        for name, column in categories
        if column.cat.categories.dtype == "interval"
    }
    return bytes(table.assign(**cut).to_parquet(index=False))


def _written(train: Dataset, synthetic: Dataset, seed: int) -> pd.DataFrame:
    """Return the rows in the real table's shape, without the unused categories that Parquet would also store."""
    table = train.restore(synthetic, random_state=seed)
    for name, column in table.select_dtypes("category").items():
        table[name] = column.cat.remove_unused_categories()
    return table
