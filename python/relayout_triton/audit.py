"""Proves the installed Triton's own lowering of conversions. Needs no GPU."""

import argparse
import collections
import multiprocessing
import random
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import triton
from relayout import Check

from ._audit import audit_conversion, random_conversion, undecided
from ._ttgir import conversions_in

Pair = tuple[str, str]


def random_conversions(seconds: float, seed: int) -> Iterator[Pair]:
    rng, end = random.Random(seed), time.monotonic() + seconds
    while time.monotonic() < end:
        yield random_conversion(rng)


def audit_apart(pairs: Iterable[Pair], capability: int) -> Iterator[tuple[Pair, Check]]:
    """In another process, since Triton aborts on some conversions."""
    start = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("fork"))
    worker = start()
    for pair in pairs:
        try:
            yield pair, worker.submit(audit_conversion, *pair, capability).result()
        except BrokenProcessPool:
            worker = start()
            yield pair, undecided("Triton crashed")
    worker.shutdown()


def main() -> int:
    parser = argparse.ArgumentParser("python -m relayout_triton.audit", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="TTGIR; by default, random conversions")
    parser.add_argument("--seconds", type=float, default=60, help="for random ones; 60 by default")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--capability", type=int, default=90, help="90, the default, is sm_90")
    options = parser.parse_args()
    try:
        texts = [path.read_text(encoding="utf-8-sig") for path in options.files]
    except (OSError, UnicodeError) as error:
        parser.error(str(error))
    given = dict.fromkeys(pair for text in texts for pair in conversions_in(text))

    counts = collections.Counter[str]()
    with tempfile.TemporaryDirectory(prefix="relayout-") as triton.knobs.cache.dir:
        pairs = given if texts else random_conversions(options.seconds, options.seed)
        for pair, check in audit_apart(pairs, options.capability):
            counts[check.verdict] += 1
            if not check:
                print(f"{check}\n  from {pair[0]}\n  to   {pair[1]}", flush=True)
    totals = ", ".join(f"{counts[each]} {each}" for each in ("proved", "refuted", "unknown"))
    print(f"Triton {triton.__version__}: {totals}" + ("" if texts else f" (seed {options.seed})"))
    if not counts:
        parser.error("there is no conversion to prove")
    return 1 if counts["refuted"] else 3 if counts["unknown"] else 0


if __name__ == "__main__":
    sys.exit(main())
