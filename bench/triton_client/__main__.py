"""Times Triton kernels on a Hopper GPU, with Triton's conversions and with ours."""

import argparse
import re
import statistics
import sys

import relayout_triton

from .measure import compare
from .workloads import WORKLOADS

LEAST_SPEEDUP = 1 / 1.02
HEADER = ["Kernel", "Replaced", "Left", "Shared bytes", "Registers", "Triton, us", "Ours, us"]
HEADER += ["Speed-up", "Control", "Output"]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser("python3 -m bench.triton_client", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the kernels to run, by name")
    parser.add_argument("--samples", type=int, default=120, help="timings of each kernel")
    options = parser.parse_args()
    chosen = [workload for workload in WORKLOADS if re.search(options.only, workload.name)]
    if not chosen or options.samples < 1:
        parser.error("nothing to time")

    print_row(*HEADER)
    print_row(*["---"] * len(HEADER))
    passed = True
    for workload in chosen:
        result = compare(workload, options.samples)
        theirs, ours = result.theirs, result.ours
        report = relayout_triton.report_of(ours.kernel)
        assert report and not relayout_triton.report_of(theirs.kernel)
        speedup = ours.speedup_over(theirs)
        output = "identical" if ours.matches(theirs) else "DIFFERENT"
        if not result.control.matches(theirs):
            output = "TRITON'S VARIES"
        print_row(
            workload.name,
            report.replaced,
            report.left,
            f"{theirs.kernel.metadata.shared}, {ours.kernel.metadata.shared}",
            f"{theirs.kernel.n_regs}, {ours.kernel.n_regs}",
            f"{statistics.median(theirs.microseconds):.2f}",
            f"{statistics.median(ours.microseconds):.2f}",
            f"{speedup:.3f}x",
            f"{result.control.speedup_over(theirs):.3f}x",
            output,
        )
        passed &= output == "identical" and speedup >= LEAST_SPEEDUP
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
