"""Training FairGAN and ImpartialGAN phase by phase, with shared phases trained once."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evenhand.methods.generators.cuda_graph import replayed
from evenhand.methods.generators.gan_game import PENALTY_EVERY, Game
from evenhand.methods.generators.gan_networks import HIDDEN, Players, RowGenerator
from evenhand.methods.generators.gan_rows import BATCH, Batch, BinnedRows, Feed
from evenhand.methods.generators.stacking import Dense, stacked, tensors, unstacked
from evenhand.methods.neural import descend, one_thread, random_batches

AUTOENCODER_STEPS = 300
RATE = 3e-3  # Of the discriminators. The generator's is half of it.
DECAY = 0.03  # The share of the rate that is left at the last step.
AVERAGED = 0.16  # Rows are sampled from a moving average of the generator, over this share of the last phase.
RECORD_EVERY = 20


class Plan(NamedTuple):
    """A model's training rows and seed, and its (λ1, λ2) in each phase."""

    rows: BinnedRows
    seed: int
    weights: tuple[tuple[float, float], ...]

    def up_to(self, phases: int) -> "Plan":
        return self._replace(weights=self.weights[:phases])


@one_thread()
def train_gans(
    plans: Iterable[Plan], steps: Sequence[int], device: str, *, stack: bool, graph: bool
) -> dict[Plan, tuple[RowGenerator, dict[str, np.ndarray]]]:
    """Return each plan's averaged generator and its discriminators' loss curves. All rows come from one dataset.

    With ``stack``, all models of a phase train as one, and with ``graph`` each step is replayed as a CUDA graph.
    A GPU needs both, because launching its kernels takes longer than running them. On a CPU a stack saves a sixth
    of the time but changes the rounding, which a GAN amplifies, so a result would depend on the rest of its batch.
    """
    plans = list(plans)
    players = {start: _pretrained(start) for start in dict.fromkeys(plan.up_to(0) for plan in plans)}
    losses: dict[Plan, list[np.ndarray]] = {start: [] for start in players}
    for phase in range(len(steps)):
        fed_together: dict[Plan | None, list[Plan]] = {}
        for branch in dict.fromkeys(plan.up_to(phase + 1) for plan in plans):
            fed_together.setdefault(None if stack else branch.up_to(0), []).append(branch)
        for branches in fed_together.values():
            feed = Feed(list(dict.fromkeys(branch[:2] for branch in branches)), phase, torch.device(device))
            matches = [
                _Match({branch: players[branch.up_to(phase)] for branch in some}, feed, graph=graph)
                for some in ([branches] if stack else [[branch] for branch in branches])
            ]
            for done in range(sum(steps[:phase]), sum(steps[: phase + 1])):
                feed.advance()
                for match in matches:
                    match.play(done, steps)
            for branch, trained, recorded in (outcome for match in matches for outcome in match.outcomes()):
                players[branch], losses[branch] = trained, [*losses[branch.up_to(phase)], *recorded]
    at = np.arange(0, sum(steps), RECORD_EVERY)
    curves = {plan: dict(zip(("D1", "D2", "D3"), np.array(losses[plan], float).T, strict=True)) for plan in plans}
    return {plan: (players[plan].average, {"step": at, **curves[plan]}) for plan in plans}


def _pretrained(plan: Plan) -> Players:
    """Return new players whose decoder has learned to reconstruct rows, by their squared error."""
    rng = torch.Generator().manual_seed(plan.seed)
    blocks, codes = plan.rows.blocks, plan.rows.codes
    players = Players(blocks, torch.bincount(plan.rows.groups), rng)
    encoder, decoder = Dense(blocks.width, HIDDEN, rng), players.generator.decoder

    def error(rows: Tensor) -> Tensor:
        real = blocks.one_hot(codes[rows][None])
        rebuilt = blocks.softmax(blocks.below_peak(decoder(encoder(real).tanh())))
        return (rebuilt - real).square().sum(dim=-1).mean()

    batches = random_batches(len(codes), size=BATCH, steps=AUTOENCODER_STEPS, rng=rng)
    descend([*encoder.parameters(), *decoder.parameters()], error, batches, rate=RATE)
    return players


class _Match:
    """A stack of models in the last phase of their plans. All that changes from step to step is in a tensor."""

    def __init__(self, entrants: dict[Plan, Players], feed: Feed, *, graph: bool) -> None:
        device = feed.batch.z.device
        self.entrants, self.feed = entrants, feed
        self.entries = torch.tensor([feed.sources.index(plan[:2]) for plan in entrants], device=device)
        self.players = players = stacked(list(entrants.values())).to(device)
        self.game = Game(players, [plan.weights[-1] for plan in entrants])
        self.rate, self.half_rate, self.averaging = (torch.zeros((), device=device) for _ in range(3))
        discriminators = [*players.d1.parameters(), *players.d2.parameters(), *players.d3.parameters()]
        sides = [
            {"params": discriminators, "lr": self.rate},
            {"params": players.generator.parameters(), "lr": self.half_rate},
        ]
        self.optimizer = torch.optim.Adam(sides, betas=(0.5, 0.99), fused=True, capturable=device.type == "cuda")
        self.averaged = list(zip(tensors(players.average), tensors(players.generator), strict=True))
        variants: list[Callable[[], Tensor]] = [partial(self._step, penalized) for penalized in (False, True)]
        self.variants = [replayed(variant) for variant in variants] if graph else variants
        self.recorded: list[np.ndarray] = []

    def play(self, done: int, steps: Sequence[int]) -> None:
        """Take one step, after ``done`` of all phases' ``steps``."""
        self.rate.fill_(RATE * DECAY ** (done / sum(steps)))
        self.half_rate.copy_(self.rate / 2)
        self.averaging.fill_(1 / (1 + min(AVERAGED * steps[-1], done)))
        losses = self.variants[done % PENALTY_EVERY == 0]()
        if done % RECORD_EVERY == 0:
            self.recorded.append(losses.T.cpu().numpy().copy())

    def outcomes(self) -> Iterable[tuple[Plan, Players, list[np.ndarray]]]:
        """Yield each plan with its trained players and its discriminators' losses at each recorded step."""
        singles = unstacked(self.players, list(self.entrants.values()))
        for model, (plan, single) in enumerate(zip(self.entrants, singles, strict=True)):
            yield plan, single, [losses[model] for losses in self.recorded]

    def _step(self, penalized: bool) -> Tensor:
        batch = Batch(*(part.index_select(0, self.entries) for part in self.feed.batch))
        losses = self.game.gradients(batch, penalized=penalized)
        self.optimizer.step()
        self.optimizer.zero_grad()
        with torch.no_grad():
            for kept, new in self.averaged:
                kept.lerp_(new, self.averaging)
        return losses
