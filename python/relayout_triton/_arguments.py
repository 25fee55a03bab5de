"""From a launch's arguments to the parameters of its PTX."""

import math
from collections.abc import Sequence
from typing import Any


class Parameters:
    """`values` has each integer, and None for the others. `boxes` is as `check` takes it."""

    def __init__(self, kernel: Any, arguments: Sequence[Any]) -> None:
        self.values: list[int | None] = []
        self.boxes: dict[int, int] = {}
        self._ptx = kernel.asm["ptx"]
        self._maps = iter(getattr(kernel.metadata, "tensordesc_meta", None) or ())
        self._add(tuple(kernel.src.signature.values()), arguments)

    def _add(self, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            for each_kind, each in zip(kind, value, strict=False):
                self._add(each_kind, each)
        elif kind.startswith("tensordesc"):
            self._add_descriptor(value)
        elif kind != "constexpr":
            self.values.append(int(value) if kind[0] in "iu" else None)

    def _add_descriptor(self, descriptor: Any) -> None:
        extent = [*descriptor.shape, *descriptor.strides]
        tensor_map = next(self._maps, None)
        if not tensor_map:
            # Without TMA, Triton passes the fields of the descriptor first.
            flags = [int(descriptor.padding == "nan")]
            if hasattr(descriptor, "round_f32_to_tf32"):
                flags.append(int(descriptor.round_f32_to_tf32))
            self.values += [None, *extent, *flags, *extent]
            return
        box = tensor_map["block_size"]
        count = math.prod(box) * tensor_map["elem_size"] // (2 if tensor_map["fp4_padded"] else 1)
        moves_four_rows = "gather4" in self._ptx or "scatter4" in self._ptx
        if moves_four_rows and len(box) == 2 and box[0] == 1:
            count *= 4
        self.boxes[len(self.values)] = count
        self.values += [None, *extent]
