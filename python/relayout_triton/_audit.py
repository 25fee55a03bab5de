"""Proves Triton's own code for a conversion, in a kernel that does nothing else."""

import functools
import random

import relayout
from relayout import Check, Layout

from . import _ttgir
from ._hooks import stock_triton


def undecided(why: str) -> Check:
    return Check("unknown", f"unknown: {why}", why)


@functools.cache
def audit_conversion(source: str, destination: str, capability: int) -> Check:
    shape, element, _ = _ttgir.parts(source)
    # Memory holds pointers as integers. It holds no single bits, which Triton converts as bytes.
    held = "i64" if element.startswith("!") else "i8" if element == "i1" else element
    types = [_ttgir.with_element(type_, held) for type_ in (source, destination)]
    try:
        written = relayout.parse_type(types[0])
        slots = written.layout.inputs
        steps = _ttgir.conversions(types)
        text = _ttgir.copy_kernel(
            types[0], types[1], steps, slots["warp"], slots["block"], capability
        )
        with stock_triton():
            kernel = _ttgir.compile_ttgir(text, capability)
        dense = "x".join(map(str, [*shape, f"i{written.element_bits}"]))
        ptx, shared = kernel.asm["ptx"], kernel.metadata.shared
        return relayout.check(ptx, copy=dense, scratch=shared, grid=slots["block"])
    except relayout.Error as error:
        return undecided(str(error))
    except RuntimeError as error:
        return undecided(f"Triton did not compile it: {error}")


def random_conversion(rng: random.Random) -> tuple[str, str]:
    """Between two orders of a matrix's bits. Faults hide where few differ, so those are common."""
    register_bits, warp_bits = rng.randint(0, 6), rng.randint(0, 3)
    replicas = rng.choice([0, 0, 0, 1, 2])
    bits = register_bits + 5 + warp_bits - replicas
    row_bits = rng.randint(0, bits)
    slots = [(1 << bit, 0) for bit in range(row_bits)]
    slots += [(0, 1 << bit) for bit in range(bits - row_bits)] + [(0, 0)] * replicas
    element = rng.choice(["i8", "f16", "f32", "i64"])

    def spell() -> str:
        warp = register_bits + 5
        bases = {
            "register": [basis for basis in slots[:register_bits] if any(basis)],
            "lane": slots[register_bits:warp],
            "warp": slots[warp:],
        }
        return str(Layout(bases, (1 << row_bits, 1 << (bits - row_bits))).as_type(element))

    rng.shuffle(slots)
    source = spell()
    moving = rng.choice([register_bits + 5, len(slots)])
    for _ in range(rng.choice([1, 2, 3, 20])):
        first, second = rng.sample(range(moving), 2)
        slots[first], slots[second] = slots[second], slots[first]
    return source, spell()
