"""What a test kernel must write, worked out from the layouts with numpy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .cases import Case, Layout

KEY = 0x01020304

Words = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Trial:
    """One cluster's part of the two buffers, for a launch with these rounds and view origins."""

    rounds: int
    origins: list[int]
    given: Words
    wanted: Words
    defined: Words
    """A mask of the bits of `wanted` that count."""


def span(bases: list[int]) -> Positions:
    """The image of every input, in order."""
    table = np.zeros(1, np.int64)
    for basis in bases:
        table = np.concatenate([table, table ^ basis])
    return table


def elements_held(layout: Layout) -> Positions:
    """The row-major element of each register of each thread."""
    return span(layout.flat("register", "lane", "warp", "block"))


def to_words(layout: Layout, tensor: Bytes) -> Words:
    """Registers as the kernel keeps them in global memory. `tensor` has a row an element."""
    held = tensor[elements_held(layout)].reshape(-1, layout.thread_bytes)
    padded = np.pad(held, ((0, 0), (0, layout.words * 4 - layout.thread_bytes)))
    return padded.view(np.uint32).reshape(layout.ctas, -1, layout.words).swapaxes(1, 2).ravel()


def to_tensor(layout: Layout, words: Words) -> Bytes:
    """The inverse of `to_words`, for a layout of whole words and no replicas."""
    held = np.ascontiguousarray(words.reshape(layout.ctas, layout.words, -1).swapaxes(1, 2)).view(
        np.uint8
    )
    tensor = np.empty((math.prod(layout.shape), layout.element_bytes), np.uint8)
    tensor[elements_held(layout)] = held.reshape(tensor.shape)
    return tensor


def every_round_defined(layout: Layout) -> bool:
    return layout.thread_bytes >= 4 and elements_held(layout).size == math.prod(layout.shape)


def byte_addresses(layout: Layout, origin: list[int]) -> Positions:
    """Where the view at `origin` lies in the CTAs' allocations, which follow one another.

    The axes are the replica, the element and its byte."""
    bases = layout.flat("offset")
    offsets = span([1 << bit for bit, basis in enumerate(bases) if basis])
    places = offsets + sum(offsets // interval * pad for interval, pad in layout.padding or [])
    starts = np.arange(layout.ctas)[:, None] * layout.words * 4 + places * layout.element_bytes
    elements = span([basis for basis in bases if basis] + layout.flat("block"))
    table = starts.ravel()[np.argsort(elements)].reshape(*layout.whole_shape, -1)
    window = tuple(slice(o, o + size) for o, size in zip(origin, layout.shape, strict=True))
    view = table[window].reshape(math.prod(layout.shape), -1).T
    return view[..., None] + np.arange(layout.element_bytes)


def view_origins(layout: Layout, rng: np.random.Generator) -> list[list[int]]:
    """The first view, the last, and a few others."""
    size = np.array(layout.shape)
    counts = np.array(layout.whole_shape) // size
    picks = [counts * 0, counts - 1, *(rng.integers(counts) for _ in range(4))]
    return [list(origin) for origin in sorted({tuple(map(int, p * size)) for p in picks})]


def parameters(layout: Layout, origin: list[int]) -> list[int]:
    axes = zip(origin, layout.shape, layout.whole_shape, strict=True)
    return [start for start, size, whole in axes if size < whole]


def random_tensor(layout: Layout, rng: np.random.Generator) -> Bytes:
    return rng.integers(0, 256, (math.prod(layout.shape), layout.element_bytes), np.uint8)


def defined_bits(layout: Layout) -> Words:
    return to_words(layout, np.full((math.prod(layout.shape), layout.element_bytes), 255, np.uint8))


def conversion_trials(case: Case, rng: np.random.Generator) -> Iterator[Trial]:
    source, destination = case.source, case.destination
    tensor = random_tensor(source, rng)
    given, wanted = to_words(source, tensor), to_words(destination, tensor)
    yield Trial(1, [], given, wanted, defined_bits(destination))
    if every_round_defined(source) and every_round_defined(destination):
        for _ in range(6):
            wanted = to_words(destination, to_tensor(source, wanted + np.uint32(KEY)))
        yield Trial(7, [], given, wanted, defined_bits(destination))


def load_trials(case: Case, rng: np.random.Generator) -> Iterator[Trial]:
    memory, registers, rounds = case.source, case.destination, 3
    for origin in view_origins(memory, rng):
        tensor = random_tensor(registers, rng)
        image = rng.integers(0, 2**32, memory.ctas * memory.words, np.uint32)
        image.view(np.uint8)[byte_addresses(memory, origin)] = tensor
        wanted = to_words(registers, tensor).reshape(case.ctas, registers.words, -1)
        sums = wanted.sum(1, dtype=np.uint32, keepdims=True) * np.uint32(rounds)
        defined = defined_bits(registers).reshape(wanted.shape)
        yield Trial(
            rounds,
            parameters(memory, origin),
            image,
            np.concatenate([wanted, sums], axis=1).ravel(),
            np.concatenate([defined, defined[:, :1]], axis=1).ravel(),
        )


def store_trials(case: Case, rng: np.random.Generator) -> Iterator[Trial]:
    registers, memory = case.source, case.destination
    for origin in view_origins(memory, rng):
        tensor = random_tensor(registers, rng)
        given = to_words(registers, tensor)
        last_stored = {1: tensor}
        if every_round_defined(registers):
            last_stored[3] = to_tensor(registers, given + np.uint32(2 * KEY))
        for rounds, stored in last_stored.items():
            image = np.full(memory.ctas * memory.words, KEY, np.uint32)
            image.view(np.uint8)[byte_addresses(memory, origin)] = stored
            yield Trial(rounds, parameters(memory, origin), given, image, ~np.zeros_like(image))


def trials(case: Case) -> list[Trial]:
    make = {"convert": conversion_trials, "load": load_trials, "store": store_trials}[case.kind]
    return list(make(case, np.random.default_rng(list(case.id.encode()))))
