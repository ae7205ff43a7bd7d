"""FairGAN: ImpartialGAN without its third discriminator."""

from typing import Any, Literal

from evenhand.methods.base import Strength
from evenhand.methods.generators.impartialgan import ImpartialGAN
from evenhand.methods.solvers.teacher import GAP, TeacherConstraint


class FairGAN(ImpartialGAN):
    """Generate rows with a GAN, so that a row's features and label together do not reveal its group.

    Generate (x, y) for a given group s, so that (x, y) does not reveal s.

    This is ``ImpartialGAN`` with λ2 = 0, trained for the same steps. The other parameters are the same.

    Notes
    -----
    The training departs from the paper as ImpartialGAN's does.
    """

    id = "fairgan"
    title = "FairGAN"
    citation = "Xu, Yuan, Zhang and Wu (2018), IEEE Big Data"
    strength = Strength("lambda1", grid=(1, 2, 4))

    def __init__(
        self,
        *,
        lambda1: float = 1,
        steps: tuple[int, int, int] | None = None,
        bins: int = 8,
        label_scale: float = 1,
        labels: Literal["generated", "teacher"] = "generated",
        constraint: TeacherConstraint = "demographic-parity",
        gap: float = GAP,
        device: str = "cpu",
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            lambda1=lambda1,
            lambda2=0,
            steps=steps,
            bins=bins,
            label_scale=label_scale,
            labels=labels,
            constraint=constraint,
            gap=gap,
            device=device,
            classifier=classifier,
            random_state=random_state,
        )
