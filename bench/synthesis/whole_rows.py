"""Any generator's rows, made whole: with the user's own columns, numbers on their grids and every rule kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.originals import OriginalValues, read_originals
from evenhand.bench.synthesis.people import few_rows_each
from evenhand.bench.synthesis.rare_values import without_rare_values
from evenhand.bench.synthesis.rules.rule import Rule
from evenhand.bench.synthesis.rules.rulebook import Rulebook
from evenhand.bench.synthesis.shares import cells_at_share
from evenhand.datasets import Dataset, InputError
from evenhand.methods import Generator

ROUNDS = 20
"""Rows that break a rule are drawn again, at most so many times."""
FEWEST_DRAWN, MOST_DRAWN = 2000, 50_000  # In a later round, unless more rows than that were asked for.


class WholeRows(Generator):
    """A generator as ``evenhand generate`` uses it. Its rows have the protected columns and the label in ``extras``.

    Attributes
    ----------
    notes_ : list of str
        What was done to keep rare values out.
    rulebook_ : Rulebook
    share_ : float or None
        The real share of favorable labels, if the generator is to keep it.
    """

    def __init__(
        self, generator: Generator, *, rules: Sequence[Rule] = (), classifier: str = "logistic", random_state: int = 0
    ) -> None:
        self.generator = generator
        self.rules = rules
        self.classifier = classifier
        self.random_state = random_state

    def learn(self, train: Dataset) -> None:
        assert train.layout is not None
        layout, rng = train.layout, np.random.default_rng(self.seed_)
        self.share_ = float(train.y.mean()) if getattr(self.generator, "keep_share", False) else None
        originals = read_originals(train)
        protected = originals.drop(columns=layout.label)
        safe, self.notes_ = without_rare_values(train, rng)
        self.protected_ = OriginalValues(safe, protected, train.groups, rng)
        self.label_ = OriginalValues(safe, originals[[layout.label]], train.y, rng)

        table, people = train.X.join(protected), train.person_codes
        self.rulebook_ = Rulebook(table, people, layout, declared=self.rules, features=list(train.X))

        if people.max() + 1 < len(train) and not self.generator.counts_people:
            safe = few_rows_each(safe, 1, rng)
            self.notes_.append(f"{self.generator.id} would take each row for a person, so it got one row of each.")
        self.generator.begin(safe)
        self.generator.prepare_many([self.generator], safe)

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        """Draw until each group has as many whole rows as the generator gave it at first, and any kept share holds."""
        drawn = self.generator.sample(rows, random_state=int(rng.integers(2**31)))
        parts: list[Dataset] = []
        breaks: Counter[str] = Counter()
        for _ in range(ROUNDS):
            whole, broken = self._complete(drawn, rng)
            breaks.update({rule: int(is_broken.sum()) for rule, is_broken in broken.items()})
            is_whole = ~np.any([np.zeros(len(whole), dtype=bool), *broken.values()], axis=0)
            cells = 2 * whole.group_codes.astype(np.intp) + (0 if self.share_ is None else whole.y.to_numpy())
            if not parts:
                asked = cells if self.share_ is None else cells_at_share(cells, is_whole, self.share_, rng)
                wanted = np.bincount(asked, minlength=2 * len(whole.group_names))
            fit = pd.Series(cells)[is_whole]
            taken = fit[fit.groupby(fit).cumcount() < wanted[fit]]
            parts.append(whole.take(taken.index.to_numpy()))
            wanted -= np.bincount(taken, minlength=len(wanted))
            if not wanted.any():
                return _shuffle_together(parts, rng)
            rows_for_each = len(whole) / (np.bincount(fit, minlength=len(wanted)) + 1)
            more = np.clip(1.2 * (wanted * rows_for_each).max(), FEWEST_DRAWN, max(rows, MOST_DRAWN))
            drawn = self.generator.sample(int(more), random_state=int(rng.integers(2**31)))
        raise InputError(
            f"Too few rows from {self.generator.id} keep the rule {breaks.most_common(1)[0][0]!r}. Choose another "
            "--method, or leave one of its columns out with --drop."
        )

    def _complete(self, drawn: Dataset, rng: np.random.Generator) -> tuple[Dataset, dict[str, np.ndarray]]:
        """Return the rows made whole as far as mending goes, and which of them still break each rule."""
        drawn = drawn.take(np.arange(len(drawn)))
        whole_numbers = {name: 0 for name, dtype in self.feature_types_.items() if dtype.kind in "iu"}
        X, y = drawn.X[list(self.feature_types_)].round(whole_numbers).astype(self.feature_types_), drawn.y
        originals = self.protected_.draw(X, drawn.groups, rng)
        labels = self.label_.draw(X, y, rng)
        table = self.rulebook_.mend(X.join([originals, labels]))
        mended = table[list(X)]
        changed = ((mended != X) & (mended.notna() | X.notna())).any(axis="columns").to_numpy()
        if changed.any() and (teacher := getattr(self.generator, "rule_", None)) is not None:
            y = y.copy()  # A teacher's label follows from the features, so it follows their changes.
            y[changed] = teacher.labels(mended[changed]).to_numpy()
            table[list(labels)] = self.label_.draw(mended, y, rng)
        return replace(drawn, X=mended, y=y, extras=table.drop(columns=list(X))), self.rulebook_.broken(table)


def _shuffle_together(parts: list[Dataset], rng: np.random.Generator) -> Dataset:
    names = ("X", "y", "groups", "extras")
    joined = {name: pd.concat([getattr(part, name) for part in parts], ignore_index=True) for name in names}
    rows = Dataset(**joined)
    return rows.take(rng.permutation(len(rows)))
