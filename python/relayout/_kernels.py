"""Whole kernels, and their TMA descriptors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ._call import Verdict, call, record, remembered, spell
from ._layouts import TensorType

Settings = Mapping[int, Any] | Mapping[str, Any] | Mapping[int | str, Any]


@dataclass(frozen=True)
class Finding:
    fault: str
    """Such as "race", "proxy", "out_of_bounds", "misaligned", "divergence" or "deadlock"."""
    message: str
    lines: tuple[int, ...]
    """Of the PTX."""
    sources: tuple[str, ...]
    """The file and line that each of those was compiled from, where the PTX says."""
    threads: tuple[int, ...] = ()
    ctas: tuple[int, ...] = ()
    byte: int | None = None


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    text: str = field(repr=False)
    message: str = ""
    findings: tuple[Finding, ...] = ()
    assumptions: tuple[str, ...] = field(default=(), repr=False)
    """The launch, and all else that the verdict takes for granted."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True)
class InstructionCost:
    """Over the whole grid. Cycles are those of the pipe for shared memory and shuffles."""

    line: int
    opcode: str
    executions: int
    cycles: int
    conflict_cycles: int
    priced: bool
    source: str = ""
    lanes: tuple[int, ...] = ()
    """Those of its worst conflict."""
    advice: tuple[str, ...] = ()


@dataclass(frozen=True)
class KernelCost:
    instructions: tuple[InstructionCost, ...]
    caveats: tuple[str, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class TmaPlan:
    verdict: Verdict
    details: Mapping[str, Any] = field(repr=False)
    """The fields of `relayout tma --json`."""
    text: str = field(default="", repr=False)
    message: str = ""
    box: tuple[int, ...] = ()
    swizzle_bytes: int = 0
    copy_bytes: int = 0
    cuda: str | None = field(default=None, repr=False)
    """Code that builds the descriptor on the host."""
    ptx: str | None = field(default=None, repr=False)
    """Code that builds it on the device."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return self.text or self.message


@remembered
def _check(**options: str) -> Check:
    answer = call("check", **options)
    findings = tuple(record(Finding, each) for each in answer["findings"])
    return record(Check, answer, findings=findings)


@remembered
def _tma(**options: str) -> TmaPlan:
    answer = call("tma", **options)
    return record(TmaPlan, answer, details=answer)


def _spelled(options: Mapping[str, object]) -> dict[str, str]:
    return {name: spell(value) for name, value in options.items() if value is not None}


def check(
    ptx: str,
    *,
    entry: str | None = None,
    threads: int | Sequence[int] | None = None,
    grid: int | Sequence[int] | None = None,
    cluster: int | Sequence[int] | None = None,
    scratch: int | None = None,
    arguments: Settings | Sequence[int] | None = None,
    box: Settings | None = None,
    size: Settings | None = None,
    copy: str | None = None,
    permute: Sequence[int] | None = None,
    input: int | str | None = None,
    output: int | str | None = None,
    source: str | TensorType | None = None,
    destination: str | TensorType | None = None,
    timeout: float | None = None,
) -> Check:
    """Proves a launch of the kernel in the text `ptx` free of races and the like.

    `scratch` is its dynamic shared memory. `arguments`, `box` and `size` are keyed by a parameter's
    position or name. With `copy`, or `source` and `destination`, it proves the values too. The
    options are those of `relayout check`, in docs/check.md."""
    return _check(**_spelled(locals()))


def explain_kernel(
    ptx: str,
    *,
    entry: str | None = None,
    threads: int | Sequence[int] | None = None,
    grid: int | Sequence[int] | None = None,
    cluster: int | Sequence[int] | None = None,
    scratch: int | None = None,
    arguments: Settings | Sequence[int] | None = None,
    box: Settings | None = None,
    timeout: float | None = None,
) -> KernelCost:
    """What a launch spends on shared memory and shuffles, and loses to bank conflicts. Print it."""
    answer = call("explain_kernel", **locals())
    instructions = tuple(record(InstructionCost, each) for each in answer["instructions"])
    return record(KernelCost, answer, instructions=instructions)


def tma(
    tile: str | TensorType,
    target: str,
    *,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    address: int | None = None,
    stages: int | None = None,
    fill: Literal["zero", "nan"] | None = None,
    store: bool | None = None,
    multicast: bool | None = None,
    origin: Sequence[int] | None = None,
    im2col: bool | None = None,
    lower_corner: Sequence[int] | None = None,
    upper_corner: Sequence[int] | None = None,
    pixel_strides: Sequence[int] | None = None,
    timeout: float | None = None,
) -> TmaPlan:
    """Derives the descriptor and the copies that fill `tile`, a memdesc, and proves them.

    The options are those of `relayout tma`, in docs/tma.md."""
    return _tma(**_spelled(locals()))
