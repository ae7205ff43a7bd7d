"""ImpartialGAN: a GAN whose rows hide the group from two further discriminators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from evenhand.datasets import Dataset
from evenhand.datasets.binning import even_draws
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Generator
from evenhand.methods.parameters import Share, TwoOrMore
from evenhand.methods.rows.weights import normalize_weights
from evenhand.methods.solvers.teacher import GAP, Teacher

STEPS = (400, 100, 550)
LARGE = 10_000  # A table with fewer rows takes fewer steps.


@dataclass(kw_only=True, eq=False, repr=False)
class ImpartialGAN(Generator):
    """Generate rows with a GAN, so that neither a whole row nor its features alone reveal its group.

    Generate (x, y) for a given group s, so that neither (x, y) nor x alone reveals s.

    The game is min over G, max over D1, D2 and D3, of V1 + λ1·V2 + λ2·V3. D1 tells real (x, y, s) from generated,
    D2 tells s from generated (x, y), and D3 tells s from generated x.

    Parameters
    ----------
    lambda1, lambda2 : float
        The weights of V2 and V3.
    phase_order : {"d2-d3", "d3-d2"}
        Which fairness term joins the game first.
    steps : three ints or None
        The steps of each phase: V1 alone, then with one fairness term, then with both. None means 400, 100 and
        550 from 10,000 rows up, and fewer for a smaller table, down to about half as many.
    pull : float
        The weight of the loss that Evenhand adds, which the notes describe. At 0 the game is the published one.
    bins : int
        How many quantile bins each numeric column gets.
    label_scale : float
        How much larger than a feature the label is to the discriminators. A larger one leaves a larger gap in the
        table.
    labels : {"generated", "teacher"}
        The GAN's own labels, as published, or those of the fair teacher.
    constraint, gap
        What the teacher must meet, as in ``FairTeacher``.
    device : str
        Where torch trains. A study sets it from ``--device``.

    Notes
    -----
    The game and the order of its phases are as published, and the training is not. The generator has one more loss,
    which pulls the share of each value and pair of values, by label and with the groups pooled, toward the real one.
    Columns are binned and drawn by Gumbel noise that fades. V1 stays in every phase, and is non-saturating in the
    first. D1 has a gradient penalty and half the published width, and D2 and D3 have a quarter. Training takes a set
    number of steps, one pass serves all players, and rows come from a moving average of the generator.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("compas")
    >>> model = ImpartialGAN(steps=(20, 10, 10), random_state=0).fit(data.X, data.y, sensitive_features=data.groups)
    >>> data.restore(model.sample(100)).shape
    (100, 9)
    """

    id = "impartialgan"
    title = "ImpartialGAN"
    citation = "Bhargava (2022), master's thesis, Kennesaw State University"
    strength = Strength("lambda2", grid=(1, 3, 6))
    takes_weights = True
    quick_params: ClassVar = {"steps": (10, 5, 5)}

    lambda1: NonNegativeFloat = 1
    lambda2: NonNegativeFloat = 3
    phase_order: Literal["d2-d3", "d3-d2"] = "d2-d3"
    steps: tuple[PositiveInt, PositiveInt, PositiveInt] | None = None
    pull: NonNegativeFloat = 1
    bins: TwoOrMore = 8
    label_scale: PositiveFloat = 1
    labels: Literal["generated", "teacher"] = "generated"
    constraint: Constraint = "demographic-parity"
    gap: Share = GAP
    device: str = "cpu"

    def check_params(self) -> None:
        if (self.constraint, self.gap) != ("demographic-parity", GAP):
            self.require("labels", self.labels == "teacher", "'teacher' for a constraint or a gap to have an effect")

    @classmethod
    def prepare_many(cls, models: Sequence[Self], train: Dataset) -> None:
        cls.prepare_splits([(models, train)])

    @classmethod
    def prepare_splits(cls, batches: Iterable[tuple[Sequence[Self], Dataset]]) -> None:
        """Train each phase that settings have in common once, and on a GPU all models of a phase as one stack."""
        from evenhand.methods.generators.gan.rows import BinnedRows  # Loads torch.
        from evenhand.methods.generators.gan.training import Schedule, train_gans

        binned = cache(BinnedRows)
        alike: dict[tuple[tuple[int, ...], float, str], dict[Self, Schedule]] = {}
        for models, given in batches:
            train = normalize_weights(given)
            for model in models:
                rows = binned(train, model.bins, model.label_scale)
                steps = tuple(model.steps or _default_steps(len(train)))
                schedule = Schedule(rows, model.seed_, model._lambdas())
                alike.setdefault((steps, model.pull, model.device), {})[model] = schedule
                model.binning_, model.group_sizes_ = rows.binning, rows.group_sizes.numpy()
                is_taught = model.labels == "teacher"
                model.rule_ = Teacher(train, model.seed_).rule(model.constraint, model.gap) if is_taught else None
        for (steps, pull, device), schedules in alike.items():
            on_gpu = device.startswith("cuda")
            trained = train_gans(schedules.values(), steps, device, pull=pull, stack=on_gpu, graph=on_gpu)
            for model, schedule in schedules.items():
                model.generator_, model.history_ = trained[schedule]

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        groups = even_draws(self.group_sizes_, rows, rng)
        codes = self.generator_.sample(groups, seed=int(rng.integers(2**63)))
        X = self.binning_.decode(codes[:, :-1], rng)
        y = self.rule_.labels(X) if self.rule_ else pd.Series(codes[:, -1])
        return Dataset(X, y, pd.Series(pd.Categorical.from_codes(groups, self.groups_)))

    def _lambdas(self) -> tuple[tuple[float, float], ...]:
        """Return (λ1, λ2) in each phase."""
        first, second = float(self.lambda1), float(self.lambda2)
        middle = (first, 0.0) if self.phase_order == "d2-d3" else (0.0, second)
        return (0.0, 0.0), middle, (first, second)


def _default_steps(rows: int) -> list[int]:
    share = np.clip(np.sqrt(rows / LARGE), 0.5, 1)
    return [50 * round(share * steps / 50) for steps in STEPS]  # Rounded, so that splits of about one size can stack.
