from types import SimpleNamespace

from evenhand.bench.running.jobs import Job
from evenhand.bench.running.local_engine import JobQueue


def jobs(*names):
    """Jobs from names such as "a0x": the dataset, the seed and the method."""
    for dataset, seed, method in names:
        setting = SimpleNamespace(method=SimpleNamespace(id=method))
        yield Job(dataset, [SimpleNamespace(seed=seed, setting=setting, name=dataset + seed + method)])


def taken_in_turns(*names):
    queue, last, taken = JobQueue(jobs(*names)), [None, None], [[], []]
    for turn in range(len(names)):
        worker, other = turn % 2, last[1 - turn % 2]
        last[worker] = queue.take([other] if other else [], after=last[worker])
        taken[worker].append(last[worker].cells[0].name)
    assert queue.take([]) is None
    return taken


def test_each_worker_keeps_to_one_dataset_and_seed_while_there_are_others():
    first, second = taken_in_turns("a0x", "a0y", "a1x", "a1y", "a2x", "a2y", "b0x", "b0y")
    assert (first, second) == (["a0x", "a0y", "a2x", "a2y"], ["a1x", "a1y", "b0x", "b0y"])


def test_the_last_seed_is_divided_by_method():
    assert taken_in_turns("a0x", "a0x", "a0y", "a0y") == [["a0x", "a0x"], ["a0y", "a0y"]]
