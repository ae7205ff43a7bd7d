import inspect

import pytest
import torch

from evenhand.bench import run
from evenhand.bench.running.device import resolve_device
from evenhand.datasets import InputError


def test_the_default_device_is_the_cpu():
    assert inspect.signature(run).parameters["device"].default == "cpu"


def test_a_gpu_that_cannot_run_a_kernel_is_not_used(monkeypatch):
    def no_kernel(*args, **named):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert resolve_device("auto", on_cluster=False) == "cpu"
    with pytest.raises(InputError, match=r"no kernel image .* Use --device cpu"):
        resolve_device("cuda", on_cluster=False)
