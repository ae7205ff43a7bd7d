"""``generate --epsilon``: the real rows go behind the gate for the release, and into a report for their owner alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.bench.synthesis.people import presumed_people
from evenhand.bench.synthesis.plain_reading import PlainTable, read_plainly
from evenhand.bench.synthesis.quality import HELD_OUT, measure_quality
from evenhand.bench.synthesis.release import Release
from evenhand.bench.synthesis.synthetic import Synthetic
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.dataset import RARE
from evenhand.datasets.errors import LIMITS, listed
from evenhand.datasets.forms import Library
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.cells.column_types import TypedColumn
from evenhand.datasets.reading.features import pool_rare
from evenhand.datasets.reading.frame import assemble_dataset
from evenhand.datasets.reading.groups import privileged_group
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.people import columns_of_people
from evenhand.datasets.reading.spelling import fold, value_key
from evenhand.datasets.splits import Split
from evenhand.methods import Generator
from evenhand.methods.generators.private.gate import MOST_EPSILON, Budget, Gate, epsilon_of
from evenhand.methods.generators.private.model import TooFewPeople
from evenhand.methods.generators.private_teacher import PrivateTeacher
from evenhand.metrics.outcome import YES_OR_NO
from evenhand.reports.pages.privacy import Statement

ENOUGH_SIGNAL = 150
"""A table is mostly noise if its rows × √(ρ / features) ÷ the most rows of a person are fewer. Chosen on Adult."""


def generate_privately(
    source: Any,
    options: Options,
    settings: PrivateTeacher,
    *,
    name: str,
    rows: int | None,
    draw_labels: bool,
    call: str,
) -> Synthetic:
    """Return a synthetic table of a frame or a file, with its statement and the owner's report."""
    budget, plain = settings.budget, read_plainly(source, options)
    if plain.people is None and budget.most_rows > 1:
        raise InputError("--most-rows needs --person COL, which says whose rows they are.")
    real = usable_rows(plain)
    # Each person tosses a coin of their own. A split with fixed sizes would let one person move another.
    is_held_out = (np.random.default_rng().random(len(real)) < HELD_OUT)[real.person_codes]
    split = Split(np.flatnonzero(~is_held_out), np.empty(0, dtype=int), np.flatnonzero(is_held_out))
    rng = np.random.default_rng(settings.random_state)
    try:
        release = Release(Gate(real.take(split.train), budget), plain.public, settings, rng, draw_labels=draw_labels)
    except TooFewPeople as error:
        advice = _what_it_needs(real, budget) or "Join small groups or outcomes, or raise --epsilon."
        raise InputError(f"{error} No table was written. {advice}") from None
    about_as_many = round(release.model.cells.sum() / (1 - HELD_OUT))
    if budget.delta * about_as_many > 0.1:
        raise InputError(f"Among so many people, δ = {budget.delta:g} could let someone's row out. Lower --delta.")
    synthetic = release.sample(rows or min(about_as_many, LIMITS["rows"]), rng)
    table = release.table(synthetic)
    statement = Statement(
        epsilon=budget.epsilon,
        delta=budget.delta,
        person=options.person_column,
        most_rows=budget.most_rows,
        types=plain.public.types,
        are_rows_given=rows is not None,
    )

    data = _for_the_report(plain, real, release, name)
    model = _AsInTheReport(release, data, settings.random_state)
    model.begin(data)
    quality = measure_quality(
        model, model.like_real(synthetic), data, split, call, constraint=settings.constraint, statement=statement
    )
    quality = replace(quality, warnings=_warnings(plain, real, release, budget))
    library = plain.library and Library(plain.library, pa.Schema.from_pandas(table, preserve_index=False))
    return Synthetic(table, quality, Layout({}, {}, {}, pd.DataFrame(), library=library or None, file=plain.file))


def usable_rows(plain: PlainTable) -> Dataset:
    """Return the rows that have a label, a group and any person that was asked for."""
    public, cells = plain.public, plain.cells
    y, groups = public.labels(cells), public.groups(cells)
    is_usable = y.notna() & groups.notna() & (plain.people is None or plain.people.notna())
    if y[is_usable].nunique() < 2:
        label = cells[public.label[0]].dropna().unique()
        raise InputError(
            f"The rows need both outcomes, and the label holds {listed(label)}. Name one with --favorable, or cut "
            "numbers in two, as in --label 'salary>50000'."
        )
    rows = Dataset(
        cells.drop(columns=public.roles),
        y.fillna(0).astype("int64"),
        groups.astype("category"),
        people=plain.people,
        extras=cells[public.roles],
        positions=pd.Series(cells.index),
    )
    return rows.take(np.flatnonzero(is_usable))


def _for_the_report(plain: PlainTable, real: Dataset, release: Release, name: str, *, pools: bool = True) -> Dataset:
    """Return the real rows as the report's classifiers and measurements take them."""
    label, *protected = plain.public.roles
    people = pd.Series(real.person_codes)
    X = real.X.apply(lambda column: pool_rare(TypedColumn(column), people).values) if pools else real.X
    spellings = {fold(group): group for group in [*real.group_names, *release.model.groups]}
    groups = real.groups.astype("str").map({group: spellings[fold(group)] for group in real.group_names})
    groups = groups.astype("category").rename(" × ".join("".join(rule) for rule in plain.public.protected))
    privileged = privileged_group(groups, plain.public.options.privileged)
    fields = {"name": name, "privileged": privileged, "people": real.people, "weights": None, "extras": None}
    data = assemble_dataset(X.join(real.extras), real.y.rename(label), groups, protected, YES_OR_NO, **fields)
    texts = data.X.select_dtypes("category")
    made = {name: release.model.levels[name].counts.index for name in texts}
    both = {name: pd.CategoricalDtype(texts[name].cat.categories.union(made[name])) for name in texts}
    return replace(data, X=data.X.astype(both))


class _AsInTheReport(Generator):
    """The release's rows with the real ones' types, so that they can be compared. They are never handed out."""

    def __init__(self, release: Release, data: Dataset, random_state: int | None) -> None:
        self.release, self.data, self.random_state = release, data, random_state

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        return self.like_real(self.release.sample(rows, rng))

    def like_real(self, rows: Dataset) -> Dataset:
        return Dataset(rows.X.astype(self.feature_types_), rows.y, rows.groups.cat.set_categories(self.groups_))


def _warnings(plain: PlainTable, real: Dataset, release: Release, budget: Budget) -> list[str]:
    public, warnings = plain.public, []
    if needs := _what_it_needs(real, budget):
        warnings.append(f"The table is mostly noise: it has too few people for ε = {budget.epsilon:g}. {needs}")
    if public.options.person is None and (sign := _sign_of_repeated_people(plain, real, release)):
        warnings.append(
            f"The guarantee is for one row, and {sign}. If they are, hand nothing out, and run again with --person "
            "COL. If not, --person none ends this warning."
        )
    if release.rule.is_useless:
        warnings.append("The teacher's fair rule is near-constant, or hardly better than ignoring the features.")
    if lost := [name for name in real.group_names if fold(name) not in map(fold, release.model.groups)]:
        warnings.append(f"Noise hides the groups {listed(lost)}, so the table has no rows of them.")
    levels = release.model.levels
    decoded = release.sample(1000, np.random.default_rng(0)).X
    if blank := [name for name in levels if (decoded[name].isna() | decoded[name].isin([RARE])).all()]:
        warnings.append(
            f"No value of {listed(blank)} is common enough to be written. Such a column only costs budget: leave it "
            "out with --drop, or name its type with --type."
        )
    if left_out := len(plain.cells) - len(real):
        warnings.append(f"{left_out:,} rows are left out, since their label, group or person is unknown.")
    others = plain.cells[public.label[0]][public.labels(plain.cells) == 0].drop_duplicates()
    if not public.label[1] and not public.options.unfavorable and others.map(value_key).nunique() > 1:
        warnings.append(f"The labels {listed(others)} all count as unfavorable. See --unfavorable and --missing.")
    return [*warnings, *plain.warnings]


def _sign_of_repeated_people(plain: PlainTable, real: Dataset, release: Release) -> str:
    groups = real.groups.set_axis(pd.Index(real.positions))
    if columns := columns_of_people(plain.table, groups, plain.public.roles):
        return f"rows with one value of {listed(columns)} look like one person's"
    people = presumed_people(_for_the_report(plain, real, release, "", pools=False))
    repeats = len(real) - people.max() - 1
    return f"{repeats:,} rows look like further rows of someone" if repeats else ""


def _what_it_needs(real: Dataset, budget: Budget) -> str:
    """Say what would lift a table above the noise, if it is not. This counts real rows, and so is for the owner."""
    rows = np.bincount(real.person_codes).clip(max=budget.most_rows).sum()
    signal = (1 - HELD_OUT) * rows / budget.most_rows * np.sqrt(budget.rho / real.X.shape[1])
    if (times := ENOUGH_SIGNAL / signal) <= 1:
        return ""
    epsilon = np.ceil(10 * epsilon_of(budget.rho * times**2, budget.delta)) / 10
    too_large = ", which protects nobody" if epsilon > MOST_EPSILON else ""
    return f"It would need an ε of about {epsilon:g}{too_large}, or {times:.1f} times as many people, or fewer columns."
