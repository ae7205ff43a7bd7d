"""What a GPU does differently, checked on the CPU: models train as one stack, and steps are replayed without Python."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from evenhand.bench import Study
from evenhand.bench.running import plan as planning
from evenhand.bench.running.settings import plan_pairings
from evenhand.bench.running.worker import run_job
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.methods.generators.gan import game, training
from evenhand.methods.generators.gan.rows import BinnedRows
from evenhand.methods.generators.gan.stacking import tensors
from evenhand.methods.generators.gan.training import Schedule, train_gans

SETTINGS = [((0.0, 0.0), (first, 0.0), (first, second)) for first, second in [(1.0, 0.0), (0.0, 2.0), (1.0, 3.0)]]


@pytest.fixture(scope="module")
def plans(make_loans):
    """Two seeds on one table, and a third on other rows with other bins and group sizes."""
    wide = BinnedRows(make_loans(300, shares=(0.5, 0.3, 0.2)), bins=6, label_scale=6)
    narrow = BinnedRows(make_loans(200, shares=(0.2, 0.2, 0.6), seed=1), bins=3, label_scale=2)
    assert narrow.blocks.width < wide.blocks.width
    return [Schedule(*source, weights) for source in [(narrow, 0), (wide, 0), (wide, 1)] for weights in SETTINGS]


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(training, "AUTOENCODER_STEPS", 20)
    monkeypatch.setattr(training, "RECORD_EVERY", 3)


def distance(first, second):
    # Batch norm cancels the bias before it, so Adam moves that by rounding noise alone. Compare the weights.
    pairs = zip(tensors(first[0]), tensors(second[0]), strict=True)
    return max(float((a - b).detach().abs().mean()) for a, b in pairs if a.shape[1:2] != (1,) and a.ndim == 3)


def test_a_stack_of_tables_seeds_and_settings_trains_each_as_it_would_alone(plans):
    alone, together = (train_gans(plans, (9, 6, 6), "cpu", stack=stack, graph=False) for stack in (False, True))
    for plan in plans:
        others = [other for other in plans if other != plan and other.rows is plan.rows]
        assert distance(alone[plan], together[plan]) < 1e-5
        assert min(distance(alone[other], together[plan]) for other in others) > 5e-5
        np.testing.assert_allclose(*(list(found[plan][1].values()) for found in (alone, together)), rtol=1e-3)


def test_a_job_of_several_seeds_gives_each_the_results_of_its_own_job(german, monkeypatch):
    study = Study.read("default").replace(datasets=[german], methods=["impartialgan:steps=[4,2,2]"], seeds=2)
    code = Fingerprints()
    planned = planning.Plan(study, plan_pairings(study, {}, code, "cpu"), code)
    keys = {cell.key for cell in planned.cells if (cell.method, cell.contents) == ("impartialgan", "predictions")}
    first, second = planned.jobs(keys)
    cells = [*first.cells, *second.cells]
    apart = run_job(first) | run_job(second)
    calls = []
    monkeypatch.setattr(training, "train_gans", lambda *args, **named: calls.append(1) or train_gans(*args, **named))
    together = run_job(replace(first, cells=cells))
    assert len(calls) == 1
    for cell in cells:
        found, expected = (records[cell.key].predictions["syn-to-real", "test"] for records in (together, apart))
        np.testing.assert_equal(found.scores, expected.scores)


class Graph(TorchDispatchMode):
    """Stands in for a CUDA graph. It repeats the recorded operations on the same memory, with the same numbers."""

    def __init__(self, replays):
        super().__init__()
        self.operations, self.replays, self.is_new = [], replays, True

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.name() not in ("aten::_local_scalar_dense", "aten::nonzero"), "a graph cannot read a value"
        result = operation(*args, **(kwargs or {}))
        if operation.namespace == "aten" and not operation.is_view:
            same_memory = partial(tree_map_only, torch.Tensor, lambda tensor: tensor.data)
            self.operations.append((operation, *same_memory((args, kwargs or {}, result))))
        return result

    def replay(self):
        self.replays.append(1)
        for operation, args, kwargs, result in [] if self.is_new else self.operations:  # Recording ran it once.
            for kept, new in zip(tree_leaves(result), tree_leaves(operation(*args, **kwargs)), strict=True):
                if kept is not None:
                    kept.copy_(new)
        self.is_new = False


def test_replaying_recorded_operations_trains_as_running_the_code_does(plans, monkeypatch):
    monkeypatch.setattr(game, "BINS_PER_PULL", plans[-1].rows.blocks.width / 2)  # So that some steps have no pull.
    monkeypatch.setattr(training, "AVERAGED", 10)  # So that the average's share changes at every step.
    replays = []
    for name, stand_in in {
        "CUDAGraph": partial(Graph, replays),
        "graph": lambda graph: graph,
        "stream": nullcontext,
        **dict.fromkeys(["Stream", "current_stream"], partial(SimpleNamespace, wait_stream=lambda other: None)),
    }.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    eager, replayed = (train_gans(plans, (24, 24, 24), "cpu", stack=True, graph=graph) for graph in (False, True))
    assert len(replays) == 3 * (24 - 3 * 3)  # Each of three kinds of step first runs three times.
    for plan in plans:
        assert all(map(torch.equal, tensors(eager[plan][0]), tensors(replayed[plan][0])))
        np.testing.assert_equal(eager[plan][1], replayed[plan][1])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_cuda_graph_trains_as_eager_steps_on_the_gpu_do(plans):
    eager, replayed = (train_gans(plans, (24, 24, 24), "cuda", stack=True, graph=graph) for graph in (False, True))
    assert max(distance(eager[plan], replayed[plan]) for plan in plans) < 1e-5
