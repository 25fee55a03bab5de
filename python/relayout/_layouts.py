"""Layouts, their algebra, and the types that have them."""

import json
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ._call import Error, call, frozen, record, remembered

Point = tuple[int, ...]


class Layout:
    """A linear map over GF(2), from slots of the hardware to the elements of a tensor.

        >>> rows = Layout({"register": [(0, 1)], "lane": [(0, 2), (1, 0), (2, 0)]}, (4, 4))
        >>> rows(register=1, lane=5)
        (2, 3)

    `bases` gives the image of each bit of each input. The dimensions are "register", "lane",
    "warp", "block", "offset", and "dim0" and so on. `outputs` is a shape, or sizes by name."""

    __slots__ = ("_fields", "_json")

    def __init__(
        self,
        bases: Mapping[str, Sequence[Sequence[int]]],
        outputs: Sequence[int] | Mapping[str, int],
    ) -> None:
        if not isinstance(outputs, Mapping):
            outputs = {f"dim{axis}": size for axis, size in enumerate(outputs)}
        self._set(
            {
                "inputs": list(bases),
                "bases": list(bases.values()),
                "outputs": list(outputs),
                "sizes": list(outputs.values()),
            }
        )
        self._set(self._ask("validate"))

    def _set(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._json = json.dumps(fields, sort_keys=True, default=operator.index)

    @staticmethod
    def _of(fields: dict[str, Any]) -> "Layout":
        layout = object.__new__(Layout)
        layout._set(fields)
        return layout

    def _ask(self, function: str, **operands: object) -> Any:
        return call("algebra", function=function, layout=self._json, **operands)["result"]

    def _derive(self, function: str, **operands: object) -> "Layout":
        return Layout._of(self._ask(function, **operands))

    def _try(self, function: str, **operands: object) -> "Layout | None":
        fields = self._ask(function, **operands)
        return None if fields is None else Layout._of(fields)

    @property
    def bases(self) -> dict[str, tuple[Point, ...]]:
        return dict(zip(self._fields["inputs"], frozen(self._fields["bases"]), strict=True))

    @property
    def inputs(self) -> dict[str, int]:
        """The size of each."""
        return {name: 1 << len(bases) for name, bases in self.bases.items()}

    @property
    def outputs(self) -> dict[str, int]:
        return dict(zip(self._fields["outputs"], self._fields["sizes"], strict=True))

    def __call__(self, **slot: int) -> Point:
        """The element in a slot. An input that is left out is 0."""
        point = [slot.pop(name, 0) for name in self._fields["inputs"]]
        if slot:
            raise Error(f"the layout has no input {', '.join(slot)}")
        return tuple(self._ask("apply", point=point))

    def __mul__(self, high: "Layout") -> "Layout":
        """Copies of this tile, arranged by `high`."""
        return self._derive("product", other=high._json)

    def divide_left(self, low: "Layout") -> "Layout | None":
        """The `high` for which `low * high` is this layout, if there is one."""
        return self._try("divide_left", other=low._json)

    def divide_right(self, high: "Layout") -> "Layout | None":
        """The `low` for which `low * high` is this layout, if there is one."""
        return self._try("divide_right", other=high._json)

    def compose(self, second: "Layout") -> "Layout":
        """This layout, and then `second`."""
        return self._derive("compose", other=second._json)

    def invert(self) -> "Layout":
        return self._derive("invert")

    def pseudo_invert(self) -> "Layout":
        """For each element, one of the slots that hold it."""
        return self._derive("pseudo_invert")

    def invert_and_compose(self, held: "Layout") -> "Layout":
        """For each slot of this layout, the nearest slot of `held` with the same element."""
        return self._derive("invert_and_compose", other=held._json)

    def sublayout(self, inputs: Sequence[str], outputs: Sequence[str]) -> "Layout":
        return self._derive("sublayout", inputs=inputs, outputs=outputs)

    def quotient(self, dims: Sequence[str]) -> "Layout | None":
        """The layout without `dims`, if it copies each from input to output and mixes none."""
        return self._try("quotient", dims=dims)

    def transpose_inputs(self, order: Sequence[str]) -> "Layout":
        return self._derive("transpose_inputs", dims=order)

    def transpose_outputs(self, order: Sequence[str]) -> "Layout":
        return self._derive("transpose_outputs", dims=order)

    def reshape_inputs(self, sizes: Mapping[str, int]) -> "Layout":
        """The same matrix, with its bits dealt out to new inputs, the lowest first."""
        return self._derive("reshape_inputs", dims=sizes.keys(), sizes=sizes.values())

    def reshape_outputs(self, sizes: Mapping[str, int]) -> "Layout":
        return self._derive("reshape_outputs", dims=sizes.keys(), sizes=sizes.values())

    def is_surjective(self) -> bool:
        return bool(self._ask("is_surjective"))

    def is_injective(self) -> bool:
        return bool(self._ask("is_injective"))

    def free_variables(self, dim: str) -> int:
        """A mask of the bits of an input that only make replicas."""
        return int(self._ask("free_variables", dim=dim))

    def as_type(self, element: str) -> "TensorType":
        """A tensor of `element`, such as "f16", in this layout. With "offset", a memdesc."""
        return parse_type(call("make_type", layout=self._json, element=element)["type"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __repr__(self) -> str:
        return f"Layout({self.bases}, {self.outputs})"

    def _repr_svg_(self) -> str | None:
        try:
            return self.as_type("i32").svg()
        except Error:
            # It is no layout of a tensor, so a notebook shows the text.
            return None


@dataclass(frozen=True)
class TensorType:
    """A tensor in registers, shared memory or tensor memory. `str` gives its text."""

    type: str
    shape: tuple[int, ...] = field(compare=False, repr=False)
    element: str = field(compare=False, repr=False)
    element_bits: int = field(compare=False, repr=False)
    layout: Layout = field(compare=False, repr=False)
    """In memory, that of the whole allocation, without its padding."""
    padding: tuple[tuple[int, int], ...] = field(default=(), compare=False, repr=False)
    """For each `(interval, pad)`, `pad` unused elements follow every `interval`."""

    def svg(self, view: Literal["tensor", "hardware"] = "tensor") -> str:
        """A picture of where each element lies, or of what each slot holds."""
        return str(call("draw", type=self.type, view=view)["svg"])

    def __str__(self) -> str:
        return self.type

    def _repr_svg_(self) -> str:
        return self.svg()


@remembered
def parse_type(text: str) -> TensorType:
    """Reads a `tensor<...>` or a `!ttg.memdesc<...>`, with Triton's encodings or CuTe's."""
    answer = call("show", type=text)
    return record(TensorType, answer, layout=Layout._of(answer["layout"]))
