"""Which device the methods that can use a GPU train on."""

import shutil

from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown

DEVICES = ("auto", "cpu", "cuda")


def resolve_device(device: str, *, on_cluster: bool) -> str:
    """Return ``cpu`` or ``cuda``. This machine says nothing about a cluster's, so there ``auto`` is the CPU."""
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device == "cpu" or on_cluster:
        return "cuda" if device == "cuda" else "cpu"
    if device == "auto" and not shutil.which("nvidia-smi"):  # Without a driver, there is no need to load torch.
        return "cpu"
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device here. Use --device cpu, or install a CUDA build of torch.")
    return "cuda" if torch.cuda.is_available() else "cpu"
