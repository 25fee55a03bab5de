"""Checks each kernel as it is launched."""

import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import relayout
from relayout import Check
from triton.compiler.compiler import CompiledKernel
from triton.runtime.jit import JITFunction

from ._arguments import Parameters
from ._audit import audit_conversion, undecided
from ._patches import Patches
from ._ttgir import conversions_in

# Triton's launchers take the grid, the stream, the function, two kinds of metadata and two hooks.
LAUNCHER_ARGUMENTS = 9


class KernelWarning(UserWarning):
    """A kernel was refuted, or could not be checked."""


@dataclass(frozen=True)
class Launch:
    """The verdict on a launch, or on one of the conversions in its kernel."""

    name: str
    subject: str
    check: Check

    def __str__(self) -> str:
        return f"{self.name}, {self.subject}: {self.check}"


_patches = Patches()
_wanted = {"races": False, "conversions": False}
_known: dict[object, Launch] = {}
listeners: list[Callable[[Launch], None]] = []
"""Are told of every launch, repeated or not, in place of a warning."""


def check_launch(kernel: Any, grid: Sequence[int], arguments: Sequence[Any]) -> Check:
    """For a compiled kernel, and a value for each of its parameters, constants included."""
    if "ptx" not in kernel.asm:
        return undecided("only kernels for NVIDIA GPUs are checked")
    parameters = Parameters(kernel, arguments)
    try:
        return relayout.check(
            kernel.asm["ptx"],
            grid=[grid[0] * kernel.metadata.num_ctas, *grid[1:]],
            scratch=kernel.metadata.shared,
            arguments={i: each for i, each in enumerate(parameters.values) if each is not None},
            box=parameters.boxes,
        )
    except relayout.Error as error:
        return undecided(str(error))


def launches() -> tuple[Launch, ...]:
    """Every distinct verdict so far."""
    return tuple(_known.values())


def _judge(key: object, name: str, subject: str, check: Callable[[], Check]) -> None:
    is_new = key not in _known
    if is_new:
        _known[key] = Launch(name, subject, check())
    launch = _known[key]
    for listener in listeners:
        listener(launch)
    if is_new and not listeners and not launch.check:
        warnings.warn(str(launch), KernelWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals["__name__"].split(".")[0] in ("triton", __package__):
        frame, depth = frame.f_back, depth + 1
    return depth


def _observe(kernel: Any, grid: Sequence[int], arguments: Sequence[Any]) -> None:
    if 0 in grid:
        return
    grid = (*grid, 1, 1)[:3]
    has_ptx = "ptx" in kernel.asm
    if _wanted["races"] or not has_ptx:
        values = tuple(Parameters(kernel, arguments).values) if has_ptx else ()
        check = partial(check_launch, kernel, grid, arguments)
        _judge((kernel.hash, grid, values), kernel.name, f"grid {grid}", check)
    if _wanted["conversions"] and has_ptx:
        for pair in conversions_in(kernel.asm["ttgir"]):
            check = partial(audit_conversion, *pair, kernel.metadata.target.arch)
            _judge(
                (kernel.hash, pair), kernel.name, "Triton's code for " + " -> ".join(pair), check
            )


def enable_checks(races: bool = True, conversions: bool = False) -> None:
    """Checks each launch from now on for races, or proves Triton's own conversions in its kernel.

    Whatever is not proved gives a `KernelWarning`. A mode that is on stays on."""
    _wanted["races"] |= races
    _wanted["conversions"] |= conversions
    _patches.close()
    own_launcher, own_run = CompiledKernel.run.fget, JITFunction.run

    def launcher(kernel: Any) -> Callable[..., Any]:
        launch = own_launcher(kernel)

        def check_and_launch(*arguments: Any) -> Any:
            _observe(kernel, arguments[:3], arguments[LAUNCHER_ARGUMENTS:])
            return launch(*arguments)

        return check_and_launch

    def run(function: Any, /, *arguments: Any, grid: Any, warmup: bool, **options: Any) -> Any:
        kernel = own_run(function, *arguments, grid=grid, warmup=warmup, **options)
        if warmup and grid and isinstance(kernel, CompiledKernel):
            named = {name: options[name] for name in options if name in function.arg_names}
            bound = function.signature.bind(*arguments, **named)
            bound.apply_defaults()
            sizes = grid(bound.arguments) if callable(grid) else grid
            _observe(kernel, sizes, list(bound.arguments.values()))
        return kernel

    _patches.replace(CompiledKernel, "run", property(launcher))
    _patches.replace(JITFunction, "run", run)


def disable_checks() -> None:
    _wanted.update(races=False, conversions=False)
    _patches.close()
