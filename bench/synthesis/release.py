"""A table for release under differential privacy. Nothing here sees a real row: it has what is public, and the gate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.drawn_labels import DrawnLabels
from evenhand.bench.synthesis.plain_reading import Public
from evenhand.datasets import Dataset
from evenhand.methods.generators.private.gate import Gate
from evenhand.methods.generators.private.levels import Bins, Categories
from evenhand.methods.generators.private.model import PrivateModel, TooFewPeople
from evenhand.methods.generators.private_teacher import PrivateTeacher
from evenhand.methods.solvers.teacher import TeacherRule
from evenhand.methods.solvers.teacher.problem import Goal

FOR_ROLES = (0.03, 0.24)
"""The share of the budget that finds the values of the label and the protected columns, and that for a second try."""
POOL = 50_000
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # Of the years 1 and 9999.


class Release:
    """Spends a gate's budget on a model of whole rows. The gate's rows have the ``roles`` as their extras."""

    def __init__(
        self, gate: Gate, public: Public, settings: PrivateTeacher, rng: np.random.Generator, *, draw_labels: bool
    ) -> None:
        self.public = public
        self.pool = pd.DataFrame({name: self._role_values(gate, name, rng) for name in public.roles})
        self.pool_labels, self.pool_groups = public.labels(self.pool), public.groups(self.pool)
        if self.pool_labels.nunique() < 2:
            raise TooFewPeople(f"At ε = {gate.budget.epsilon:g}, noise hides one of the two outcomes.")
        are_numbers = {name: kind != "category" for name, kind in public.types.items() if name not in public.roles}
        self.model = PrivateModel(gate, are_numbers, sorted(self.pool_groups.dropna().unique()), rng)
        made = self.model.sample(settings.teacher_rows, rng)
        share = float(made.y.mean())

        def drawn(rule: TeacherRule, rows: Dataset) -> pd.Series:
            return DrawnLabels(rule, rows.X, share).draw(rows.X, rows.group_codes, rng)

        goal = Goal(settings.constraint)
        self.rule = self.model.fair_rule(gate, goal, settings.gap, made, drawn if draw_labels else None)
        self.drawn_labels = DrawnLabels(self.rule, made.X, share) if draw_labels else None

    def sample(self, rows: int, rng: np.random.Generator) -> Dataset:
        """Return new rows, with the label's column and the protected ones as their extras."""
        made = self.model.sample(rows, rng)
        y = self.drawn_labels.draw(made.X, made.group_codes, rng) if self.drawn_labels else self.rule.labels(made.X)
        label, *protected = self.public.roles
        labels = self.pool[[label]].iloc[_draw_alike(self.pool_labels, y, rng)]
        members = self.pool[protected].iloc[_draw_alike(self.pool_groups, made.groups, rng)]
        extras = labels.reset_index(drop=True).join(members.reset_index(drop=True))
        return replace(made, X=self.model.decode(made.X, rng), y=y, extras=extras)

    def table(self, rows: Dataset) -> pd.DataFrame:
        """Return sampled rows as one table. Its types follow from the public ones and from its own cells."""
        table = rows.X.join(rows.extras)[list(self.public.types)]
        for name, kind in self.public.types.items():
            column = table[name]
            if kind.startswith("date"):
                days = column.clip(FIRST_DAY, LAST_DAY).to_numpy().astype("datetime64[D]")
                table[name] = pd.Series(days).dt.strftime(kind.partition(":")[2])
            elif kind == "number" and (column.dropna() % 1 == 0).all():
                table[name] = column.astype("Int64" if column.hasnans else "int64")
            elif kind == "category" and column.isin(["True", "False"]).all():
                table[name] = column == "True"
            elif kind == "category" and name in self.public.roles and column.str.fullmatch("0|-?[1-9][0-9]{0,8}").all():
                table[name] = column.astype("int64")
        return table

    def _role_values(self, gate: Gate, name: str, rng: np.random.Generator) -> pd.Series:
        """Return many values of a label or protected column, at their noisy rates. They must lie on two sides."""

        def column(real: Dataset) -> pd.Series:
            assert real.extras is not None
            return real.extras[name]

        public = self.public
        rule = next(rule for rule in [public.label, *public.protected] if rule[0] == name)
        find = Categories.find if public.types[name] == "category" else Bins.find
        for share in FOR_ROLES:
            levels = find(gate, column, share / len(public.roles), 0)
            values = levels.decode(rng.choice(len(levels.counts), POOL, p=levels.counts / levels.counts.sum()), rng)
            if public.classes(values, rule).nunique() > 1:
                break
        return values


def _draw_alike(pool: pd.Series, wanted: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Return, for each wanted value, a place at which the pool has it."""
    places = np.empty(len(wanted), dtype=int)
    for value, rows in wanted.groupby(wanted, observed=True).indices.items():
        places[rows] = rng.choice(np.flatnonzero(pool == value), len(rows))
    return places
