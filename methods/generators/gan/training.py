"""Training FairGAN and ImpartialGAN phase by phase, with shared phases trained once."""

import gc
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evenhand.datasets.sharing import done_for
from evenhand.methods.generators.gan.game import PENALTY_EVERY, Game
from evenhand.methods.generators.gan.networks import HIDDEN, Players, RowGenerator
from evenhand.methods.generators.gan.rows import BinnedRows, Feed
from evenhand.methods.generators.gan.stacking import Dense, stacked, tensors, unstacked
from evenhand.methods.networks.training import Adam, descend, one_thread

AUTOENCODER_STEPS = 300
AUTOENCODER_RATE = 3e-3
RATE = 1e-2  # Of the discriminators. The generator's is half of it.
BETAS = (0.5, 0.99)
DECAY = 0.02  # The share of the rate that is left at the last step.
COLDEST = 1 / 8  # The last temperature. Each column is drawn on its own, so only cold draws agree with each other.
AVERAGED = 0.16  # Rows are sampled from a moving average of the generator, over this share of the last phase.
RECORD_EVERY = 20


class Schedule(NamedTuple):
    """A model's training rows and seed, and its (λ1, λ2) in each phase."""

    rows: BinnedRows
    seed: int
    lambdas: tuple[tuple[float, float], ...]

    def up_to(self, phases: int) -> "Schedule":
        return self._replace(lambdas=self.lambdas[:phases])


@one_thread()
def train_gans(
    schedules: Iterable[Schedule], steps: Sequence[int], device: str, *, pull: float = 1, stack: bool, graph: bool
) -> dict[Schedule, tuple[RowGenerator, dict[str, np.ndarray]]]:
    """Return each schedule's averaged generator and its discriminators' loss curves. All rows come from one dataset.

    With ``stack``, all models of a phase train as one, and with ``graph`` each step is replayed as a CUDA graph.
    A GPU needs both, because launching its kernels takes longer than running them. On a CPU a stack saves a sixth
    of the time but changes the rounding, which a GAN amplifies, so a result would depend on the rest of its batch.
    """
    schedules = list(schedules)
    players = {}
    for start, users in Counter(schedule.up_to(0) for schedule in schedules).items():
        with done_for(users):
            players[start] = _pretrained(start)
    losses = {start: np.empty((0, 3)) for start in players}
    for phase in range(len(steps)):
        branches = Counter(schedule.up_to(phase + 1) for schedule in schedules)
        for some in [list(branches)] if stack else [[branch] for branch in branches]:
            before = [players[branch.up_to(phase)] for branch in some]
            joined = stacked(before).to(device)
            with done_for(sum(branches[branch] for branch in some)):
                recorded = _play(joined, some, steps, phase, pull=pull, graph=graph)
            for branch, single, curve in zip(some, unstacked(joined, before), recorded, strict=True):
                players[branch], losses[branch] = single, np.vstack([losses[branch.up_to(phase)], curve])
    at = np.arange(0, sum(steps), RECORD_EVERY)
    curves = {schedule: dict(zip(("D1", "D2", "D3"), losses[schedule].T, strict=True)) for schedule in schedules}
    return {schedule: (players[schedule].average, {"step": at, **curves[schedule]}) for schedule in schedules}


def _pretrained(schedule: Schedule) -> Players:
    """Return new players whose decoder has learned to reconstruct rows, by their squared error."""
    rng = torch.Generator().manual_seed(schedule.seed)
    blocks, codes = schedule.rows.blocks, schedule.rows.codes
    players = Players(blocks, schedule.rows.pairs, schedule.rows.group_sizes.float(), rng)
    encoder, decoder = Dense(blocks.width, HIDDEN, rng), players.generator.decoder

    def error(rows: Tensor) -> Tensor:
        real = blocks.one_hot(codes[rows][None])
        rebuilt = blocks.softmax(blocks.below_peak(decoder(encoder(real).tanh())))
        return (rebuilt - real).square().sum(dim=-1).mean()

    batches = (schedule.rows.draw(rng) for _ in range(AUTOENCODER_STEPS))
    descend([*encoder.parameters(), *decoder.parameters()], error, batches, rate=AUTOENCODER_RATE)
    return players


def _play(
    players: Players, schedules: Sequence[Schedule], steps: Sequence[int], phase: int, *, pull: float, graph: bool
) -> np.ndarray:
    """Train a stack through one phase, and return its losses: model × recorded step × discriminator."""
    device = players.balance.device
    game = Game(players, [schedule.lambdas[phase] for schedule in schedules], pull)

    # All that changes from step to step is written into these tensors, so that a CUDA graph sees it.
    feed = Feed([(schedule.rows, schedule.seed) for schedule in schedules], phase, device)
    rate, half_rate, averaging = (torch.zeros((), device=device) for _ in range(3))
    discriminators = Adam([*players.d1.parameters(), *players.d2.parameters(), *players.d3.parameters()], BETAS)
    generator = Adam(players.generator.parameters(), BETAS)
    averaged = list(zip(tensors(players.average), tensors(players.generator), strict=True))

    def step(penalized: bool, pulled: bool) -> Tensor:
        losses = game.backward(feed.batch(), penalized=penalized, pulled=pulled)
        discriminators.step(rate)
        generator.step(half_rate)
        with torch.no_grad():
            for kept, new in averaged:
                kept.lerp_(new, averaging)
        return losses

    @cache
    def variant(*, penalized: bool, pulled: bool) -> Callable[[], Tensor]:
        eager = partial(step, penalized, pulled)
        return as_cuda_graph(eager) if graph else eager

    recorded = [torch.empty(0, 3, len(schedules))]
    for done in range(sum(steps[:phase]), sum(steps[: phase + 1])):
        feed.advance()
        progress = done / sum(steps)
        players.generator.temperature.fill_(COLDEST**progress)
        rate.fill_(RATE * DECAY**progress)
        half_rate.copy_(rate / 2)
        averaging.fill_(1 / (1 + min(AVERAGED * steps[-1], done)))
        losses = variant(penalized=done % PENALTY_EVERY == 0, pulled=pull > 0 and done % game.pull_every == 0)()
        if done % RECORD_EVERY == 0:
            recorded.append(losses[None].to("cpu", copy=True))
    return torch.cat(recorded).permute(2, 0, 1).numpy()


def as_cuda_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Return a step that runs as a CUDA graph after three ordinary calls. Its inputs must stay at their addresses.

    No other code is for CUDA alone.
    """
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    outputs: list[Tensor] = []

    def call() -> Tensor:
        if len(outputs) < 3:  # torch wants the calls before a capture on a side stream.
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                outputs.append(step())
            torch.cuda.current_stream().wait_stream(side)
            return outputs[-1]
        if len(outputs) == 3:
            gc.collect()  # If an earlier graph were collected during this capture, CUDA would abort it.
            with torch.cuda.graph(graph):
                outputs.append(step())
        graph.replay()
        return outputs[-1]

    return call
