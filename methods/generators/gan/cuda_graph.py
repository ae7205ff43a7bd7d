"""Replaying a training step as a CUDA graph. No other code is for CUDA alone."""

import gc
from collections.abc import Callable

import torch
from torch import Tensor


def as_cuda_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Return a step that runs as a CUDA graph after three ordinary calls. Its inputs must stay at their addresses."""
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
