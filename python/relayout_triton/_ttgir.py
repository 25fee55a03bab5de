"""Kernels in TTGIR that copy a tensor through conversions, so that `check` can judge the values."""

import functools
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import triton

TENSOR = re.compile(r"tensor<((?:\d+x)+)([^,]*), (.*)>")
ALIAS = re.compile(r"#\w+(?![\w.<])")
CONVERSION = re.compile(
    r"ttg\.convert_layout .*? : (tensor<.*>) -> (tensor<.*?>)(?: loc\(.*)?$", re.M
)


@functools.lru_cache(maxsize=256)
def conversions_in(module: str) -> tuple[tuple[str, str], ...]:
    """The two types of each, without aliases. An audit asks at every launch."""
    aliases = dict(re.findall(r"^(#\w+) = (#.*)$", module, re.M))

    def expand(text: str) -> str:
        return ALIAS.sub(lambda name: expand(aliases.get(name[0], "")), text)

    return tuple((expand(source), expand(to)) for source, to in CONVERSION.findall(module))


def parts(type_: str) -> tuple[list[int], str, str]:
    """The shape, element and encoding."""
    match = TENSOR.fullmatch(type_)
    if not match:
        raise ValueError(f"not a tensor: {type_}")
    return [int(size) for size in match[1].split("x")[:-1]], match[2], match[3]


def tensor(shape: Sequence[int], element: str, encoding: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}, {encoding}>"


def with_element(type_: str, element: str) -> str:
    shape, _, encoding = parts(type_)
    return tensor(shape, element, encoding)


def coordinates(name: str, axis: int, type_: str) -> list[str]:
    """Defines `name` as each element's coordinate along `axis`."""
    shape, _, encoding = parts(type_)
    sizes = [size if other == axis else 1 for other, size in enumerate(shape)]
    types = [tensor(sizes, "i32", encoding)]
    others = [other for other in reversed(range(len(shape))) if other != axis]
    for other in others:
        del sizes[other]
        encoding = f"#ttg.slice<{{dim = {other}, parent = {encoding}}}>"
        types.append(tensor(sizes, "i32", encoding))
    ends = f"start = 0 : i32, end = {shape[axis]} : i32"
    lines = [f"{name}r{len(others)} = tt.make_range {{{ends}}} : {types[-1]}"]
    for step, other in reversed(list(enumerate(others))):
        lines.append(
            f"{name}r{step} = tt.expand_dims {name}r{step + 1} {{axis = {other} : i32}}"
            f" : {types[step + 1]} -> {types[step]}"
        )
    return [*lines, f"{name} = tt.broadcast {name}r0 : {types[0]} -> {with_element(type_, 'i32')}"]


def pointers(name: str, base: str, type_: str) -> str:
    """Defines `name` as the addresses of a dense tensor at `base`."""
    shape, element, _ = parts(type_)
    pointer = f"!tt.ptr<{element}>"
    offsets, addresses = with_element(type_, "i32"), with_element(type_, pointer)
    lines, offset = coordinates(f"{name}_0", 0, type_), f"{name}_0"
    for axis in range(1, len(shape)):
        lines += [
            *coordinates(f"{name}_{axis}", axis, type_),
            f"{name}_n{axis} = arith.constant dense<{shape[axis]}> : {offsets}",
            f"{name}_m{axis} = arith.muli {offset}, {name}_n{axis} : {offsets}",
            f"{name}_o{axis} = arith.addi {name}_m{axis}, {name}_{axis} : {offsets}",
        ]
        offset = f"{name}_o{axis}"
    lines += [
        f"{name}_b = tt.splat {base} : {pointer} -> {addresses}",
        f"{name} = tt.addptr {name}_b, {offset} : {addresses}, {offsets}",
    ]
    return "\n".join(lines)


def conversions(types: Sequence[str]) -> str:
    """Takes %x, of the first type, through each of the others to %y."""
    names = ["%x", *(f"%v{i}" for i in range(len(types) - 2)), "%y"]
    return "\n".join(
        f"{names[i + 1]} = ttg.convert_layout {names[i]} : {types[i]} -> {types[i + 1]}"
        for i in range(len(types) - 1)
    )


def copy_kernel(
    source: str, destination: str, steps: str, warps: int, ctas: int = 1, capability: int = 90
) -> str:
    """Loads %x from %from, runs `steps`, and stores %y to %to."""
    pointer = f"!tt.ptr<{parts(source)[1]}>"
    aligned = f"{pointer} {{tt.divisibility = 16 : i32}}"
    return f"""module attributes {{"ttg.num-ctas" = {ctas} : i32, "ttg.num-warps" = {warps} : i32,
    ttg.target = "cuda:{capability}", "ttg.threads-per-warp" = 32 : i32}} {{
tt.func public @copy(%in: {aligned}, %out: {aligned}) {{
{pointers("%from", "%in", source)}
{pointers("%to", "%out", destination)}
%x = tt.load %from : {with_element(source, pointer)}
{steps}
tt.store %to, %y : {with_element(destination, pointer)}
tt.return
}}
}}
"""


def compile_ttgir(text: str, capability: int = 90) -> Any:
    with tempfile.TemporaryDirectory(prefix="relayout-") as folder:
        path = Path(folder, "copy.ttgir")
        path.write_text(text, encoding="utf-8")
        return triton.compile(str(path), triton.backends.compiler.GPUTarget("cuda", capability, 32))
