"""Launches kernels without a GPU: Triton compiles for Hopper, and its launcher does nothing."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import CompiledKernel
from triton.runtime.jit import MockTensor

BUFFER = MockTensor(tl.float32)


class Driver:
    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0


def pretend(monkeypatch):
    """Returns the list of the launches."""
    launched = []

    def load(kernel):
        kernel._run = lambda *arguments: launched.append(arguments)

    monkeypatch.setattr(triton.runtime.driver, "_active", Driver())
    monkeypatch.setattr(CompiledKernel, "_init_handles", load)
    return launched


@triton.jit
def shift(data, distance, BLOCK: tl.constexpr):
    """Races unless `distance` is 0, or at least BLOCK."""
    places = data + tl.arange(0, BLOCK)
    tl.store(places + distance, tl.load(places) + 1)


@triton.jit
def transpose(source, out, BLOCK: tl.constexpr):
    rows, columns = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    tl.store(out + columns * BLOCK + rows, tl.load(source + rows * BLOCK + columns))
