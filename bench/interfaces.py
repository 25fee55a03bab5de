"""Times one request through Python, C and the program, on a small input and a large one.

    python -m bench.interfaces [--program PATH] [--library PATH]

It needs the Python package.
"""

import argparse
import ctypes
import itertools
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import relayout

from .gpu.cases import ROOT

BLOCKED = (
    "tensor<{0}x{0}xf16, #ttg.blocked<{{sizePerThread = {1}, threadsPerWarp = {2}, "
    "warpsPerCTA = {3}, order = {4}}}>>"
)
KERNEL = ROOT / "tests/data/kernels/gemm.sm_90.ptx"


def milliseconds(work: Callable[[], object]) -> str:
    times: list[float] = []
    while sum(times) < 0.3 or len(times) < 3:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return (
        f"{1000 * statistics.median(times):.2g}" if times[0] < 0.1 else f"{1000 * min(times):.0f}"
    )


def call_c(library: ctypes.CDLL, operation: str, options: dict[str, str]) -> None:
    texts = [text.encode() for pair in options.items() for text in pair]
    array = (ctypes.c_char_p * len(texts))(*texts)
    result = ctypes.c_void_p(library.relayout_call(operation.encode(), array, len(options)))
    assert library.relayout_status_of(result) == 0
    library.relayout_free(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/relayout")
    parser.add_argument("--library", type=Path, default=ROOT / "build/bindings/librelayout.so")
    given = parser.parse_args()
    library = ctypes.CDLL(given.library)
    library.relayout_call.restype = ctypes.c_void_p
    # An option that differs each time, and changes nothing, defeats the package's memory.
    fresh = itertools.count(16384)

    def row(
        name: str, ask: Callable[[int], object], options: dict[str, str], *words: object
    ) -> None:
        run = partial(
            subprocess.run, [given.program, *map(str, words)], capture_output=True, check=True
        )
        cells = [
            milliseconds(lambda: ask(next(fresh))),
            milliseconds(partial(ask, 16384)),
            milliseconds(partial(call_c, library, name.split()[0], options)),
            milliseconds(run) if words else "",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    def transpose(size: int) -> None:
        source = BLOCKED.format(size, [1, 8], [8, 4], [4, 1], [1, 0])
        destination = BLOCKED.format(size, [8, 1], [4, 8], [1, 4], [0, 1])
        pair = (source, destination, "sm_90")
        options = {"source": source, "destination": destination, "target": "sm_90"}
        words = ["--from", source, "--to", destination, "--target", "sm_90"]
        row(f"plan {size}x{size}", lambda n: relayout.plan(*pair, scratch=n), options)
        row(
            f"prove {size}x{size}",
            lambda n: relayout.prove(*pair, timeout=n),
            options,
            "prove",
            *words,
        )

    def gemm(depth: int) -> None:
        ptx, arguments = KERNEL.read_text(), {3: depth, 4: depth // 64}
        listed = ",".join(f"{key}={value}" for key, value in arguments.items())
        row(
            f"check a GEMM, K = {depth}",
            lambda n: relayout.check(ptx, grid=1, arguments=arguments, timeout=n),
            {"ptx": ptx, "grid": "1", "arguments": listed},
            *["check", KERNEL, "--grid", 1, "--arguments", listed],
        )

    print("| Milliseconds | Python | Python, repeated | C | The program |\n|---|---|---|---|---|")
    transpose(32)
    transpose(256)
    gemm(256)
    gemm(16384)


if __name__ == "__main__":
    main()
