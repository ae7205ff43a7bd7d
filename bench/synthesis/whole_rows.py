"""Any generator's rows, made whole: with the user's own columns, numbers on their grids and every rule kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.drawn_labels import DrawnLabels
from evenhand.bench.synthesis.originals import OriginalValues, read_originals
from evenhand.bench.synthesis.people import few_rows_each
from evenhand.bench.synthesis.rare_values import without_rare_values
from evenhand.bench.synthesis.rules.rulebook import RowRule, Rulebook
from evenhand.datasets import Dataset, InputError
from evenhand.methods import Generator
from evenhand.methods.generators.fair_teacher import ROWS_FOR_THE_SHARE

ROUNDS = 20
"""Rows that break a rule are drawn again, at most so many times."""
FEWEST_DRAWN, MOST_DRAWN = 2000, 50_000  # In a later round, unless more rows than that were asked for.


class WholeRows(Generator):
    """A generator as ``evenhand generate`` uses it. Its rows have the protected columns and the label in ``extras``.

    Parameters
    ----------
    draw_labels : bool
        Whether a teacher's labels are drawn around its rule, with the noise of real ones.
    keep_share : bool
        Whether the favorable label must have its real share.

    Attributes
    ----------
    notes_ : list of str
        What was done to keep rare values out.
    rulebook_ : Rulebook
    """

    def __init__(
        self,
        generator: Generator,
        *,
        rules: Sequence[RowRule] = (),
        draw_labels: bool = False,
        keep_share: bool = False,
        classifier: str = "logistic",
        random_state: int = 0,
    ) -> None:
        self.generator = generator
        self.rules = rules
        self.draw_labels = draw_labels
        self.keep_share = keep_share
        self.classifier = classifier
        self.random_state = random_state

    def learn(self, train: Dataset) -> None:
        assert train.layout is not None
        layout, rng = train.layout, np.random.default_rng(self.seed_)
        self.share_ = float(train.y.mean()) if self.keep_share else None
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
        self.drawn_labels_ = None
        if self.draw_labels and (teacher := getattr(self.generator, "rule_", None)) is not None:
            self.drawn_labels_ = DrawnLabels(teacher, self.generator.sample(ROWS_FOR_THE_SHARE).X, self.share_)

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
        if self.drawn_labels_:
            y = self.drawn_labels_.draw(X, drawn.group_codes, rng)
        originals = self.protected_.draw(X, drawn.groups, rng)
        labels = self.label_.draw(X, y, rng)
        table = self.rulebook_.mend(X.join([originals, labels]))
        mended = table[list(X)]
        changed = ((mended != X) & (mended.notna() | X.notna())).any(axis="columns").to_numpy()
        if changed.any() and (teacher := getattr(self.generator, "rule_", None)) is not None:
            y = y.copy()  # A teacher's label follows from the features, so it follows their changes.
            if self.drawn_labels_:
                y[changed] = self.drawn_labels_.draw(mended[changed], drawn.group_codes[changed], rng).to_numpy()
            else:
                y[changed] = teacher.labels(mended[changed]).to_numpy()
            table[list(labels)] = self.label_.draw(mended, y, rng)
        return replace(drawn, X=mended, y=y, extras=table.drop(columns=list(X))), self.rulebook_.broken(table)


def cells_at_share(cells: np.ndarray, is_whole: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Return the cell that each row must come from for the favorable label to have a share. Groups keep their sizes.

    Parameters
    ----------
    cells : array
        For each row of a first draw, twice its group's code plus its label.
    is_whole : array
        Which of those rows keep every rule. A group is asked for more of a label only if such a row has it.

    Examples
    --------
    >>> wanted = cells_at_share(np.array([0, 1, 1, 1, 3, 3]), np.ones(6, dtype=bool), 4 / 6, np.random.default_rng(0))
    >>> np.bincount(wanted).tolist()
    [2, 2, 0, 2]
    """
    seen = np.bincount(cells[is_whole], minlength=cells.max() + 2)
    other = cells ^ 1
    cells = np.where((seen[cells] == 0) & (seen[other] > 0), other, cells)
    surplus = int((cells % 2).sum()) - round(share * len(cells))
    # A group gives way as far as it has the other label, so one that hardly ever does is not asked for many.
    chances = (cells % 2 == (surplus > 0)) * seen[cells ^ 1] / np.bincount(cells // 2)[cells // 2]
    if count := min(abs(surplus), int(np.count_nonzero(chances))):
        cells[rng.choice(len(cells), count, replace=False, p=chances / chances.sum())] ^= 1
    return cells


def _shuffle_together(parts: list[Dataset], rng: np.random.Generator) -> Dataset:
    names = ("X", "y", "groups", "extras")
    joined = {name: pd.concat([getattr(part, name) for part in parts], ignore_index=True) for name in names}
    rows = Dataset(**joined)
    return rows.take(rng.permutation(len(rows)))
