"""Which device the methods that can use a GPU train on."""

import shutil

from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown

DEVICES = ("cpu", "auto", "cuda")


def resolve_device(device: str, *, on_cluster: bool) -> str:
    """Return ``cpu`` or ``cuda``. This machine says nothing about a cluster's, so there ``auto`` is the CPU."""
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device == "cpu" or on_cluster:
        return "cuda" if device == "cuda" else "cpu"
    if device == "auto" and not shutil.which("nvidia-smi"):  # Without a driver, there is no need to load torch.
        return "cpu"
    trouble = _cuda_trouble()
    if trouble and device == "cuda":
        raise InputError(f"torch cannot use a CUDA device here: {trouble} Use --device cpu.")
    return "cpu" if trouble else "cuda"


def _cuda_trouble() -> str:
    """Run one small kernel, and return why that fails. torch may see a GPU for which its build has no code."""
    import torch

    if not torch.cuda.is_available():
        return "it finds none. It may be a CPU build."
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"{str(error).splitlines()[0].rstrip('.')}."
    return ""
