"""FairGAN: ImpartialGAN without its third discriminator."""

from dataclasses import dataclass, field
from typing import Literal

from evenhand.methods.base import Strength
from evenhand.methods.generators.impartialgan import ImpartialGAN


@dataclass(kw_only=True, eq=False, repr=False)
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

    lambda2: float = field(default=0, init=False)
    phase_order: Literal["d2-d3"] = field(default="d2-d3", init=False)
