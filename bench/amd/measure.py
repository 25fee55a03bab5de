"""Interprets a kernel, checks what it computes, and counts one round's use of LDS."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..gpu import reference
from ..gpu.cases import Case, Record, scratch_of
from .assembly import parse_kernel
from .machine import MachineError, Workgroup

ARGUMENT_WORDS = 64

# Given the rounds, runs a kernel and returns its counts, with "right" or "wrong" among them.
Launch = Callable[[int], Counter[str]]


def arguments(given_words: int, rounds: int, origins: list[int]) -> reference.Words:
    """Those of the test kernel, when the input and then the output follow them in memory."""
    pointers = [4 * ARGUMENT_WORDS, 0, 4 * (ARGUMENT_WORDS + given_words), 0]
    words = np.array([*pointers, rounds, reference.KEY, *origins], np.uint32)
    return np.pad(words, (0, ARGUMENT_WORDS - words.size))


def launch_ours(case: Case, assembly: str) -> tuple[Launch, int]:
    """Also returns the rounds for which the result is checked."""
    kernel, trial = parse_kernel(assembly), reference.trials(case)[0]

    def launch(rounds: int) -> Counter[str]:
        header = arguments(trial.given.size, rounds, trial.origins)
        memory = np.concatenate([header, trial.given, ~trial.wanted])
        lds = np.zeros(scratch_of(assembly), np.uint8)
        group = Workgroup(case, kernel, memory.view(np.uint8), lds, np.empty(0, np.uint32))
        group.run()
        wrong = ((memory[-trial.wanted.size :] ^ trial.wanted) & trial.defined).any()
        return group.counts + Counter(["wrong" if wrong else "right"])

    return launch, trial.rounds


def launch_triton(case: Case, assembly: str) -> tuple[Launch, int]:
    kernel = parse_kernel(assembly)
    tensor = reference.random_tensor(case.source, np.random.default_rng(0))
    parts = np.pad(tensor, ((0, 0), (0, -tensor.shape[1] % 4))).view(np.uint32).ravel()
    origin = [0] * len(case.source.shape)

    def launch(rounds: int) -> Counter[str]:
        lds = np.zeros(scratch_of(assembly), np.uint8)
        if case.kind == "load":
            lds[reference.byte_addresses(case.source, origin)] = tensor
        group = Workgroup(case, kernel, arguments(0, rounds, []).view(np.uint8), lds, parts)
        group.run()
        if case.kind == "store":
            (stored,) = lds[reference.byte_addresses(case.destination, origin)]
            group.counts["right" if (stored == tensor).all() else "wrong"] += 1
        return group.counts

    return launch, 1


def measure(case: Case, assembly: str, is_triton: bool) -> Record:
    """The figures are for one round of the whole workgroup, but the barriers for one wave."""
    launch, rounds = (launch_triton if is_triton else launch_ours)(case, assembly)
    other_rounds = 2 if rounds == 1 else 1
    try:
        checked, other = launch(rounds), launch(other_rounds)
    except MachineError as error:
        return {"status": "fault", "message": str(error)}

    def a_round(name: str) -> int:
        return (checked[name] - other[name]) // (rounds - other_rounds)

    listing = {name: a_round(name) for name in checked if name.startswith("ds_") and a_round(name)}
    return {
        "status": "right" if checked["right"] and not checked["wrong"] else "wrong",
        "cycles": a_round("cycles"),
        "instructions": sum(listing.values()),
        "accesses": a_round("accesses"),
        "barriers": a_round("barriers") // case.warps,
        "scratch": scratch_of(assembly),
        "listing": listing,
    }
