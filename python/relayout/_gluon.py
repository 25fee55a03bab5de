"""Gluon's layout objects. Triton is imported only when these are called."""

from collections.abc import Sequence
from typing import Any

from ._call import Error
from ._layouts import TensorType, parse_type


def from_gluon(layout: Any, shape: Sequence[int], element: object) -> TensorType:
    """The type of a tensor, or of shared memory, in a layout of Gluon's.

    `element` is a dtype of Triton's, or a name such as "f16"."""
    from triton._C.libtriton import gluon_ir, ir
    from triton.experimental.gluon.language._layouts import DistributedLayout, SharedLayout

    if not isinstance(layout, DistributedLayout | SharedLayout):
        raise Error(f"a {type(layout).__name__} is no layout of registers or of shared memory")
    context = ir.context()
    ir.load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    if hasattr(element, "to_ir"):
        builder.options = _EveryFloat
        element = element.to_ir(builder)
    # Triton prints an attribute only as part of a type.
    rank = getattr(layout, "rank", None) or len(getattr(layout, "order", shape))
    sizes = list(getattr(layout, "shape", None) or shape[-rank:])
    if len(sizes) < rank and not hasattr(layout, "shape"):
        raise Error(f"the layout has rank {rank}, but the shape is {tuple(shape)}")
    written = str(builder.get_distributed_ty(builder.get_int32_ty(), sizes, layout._to_ir(builder)))
    body = "x".join(map(str, [*shape, element])) + written[written.index(",") : -1]
    if isinstance(layout, SharedLayout):
        return parse_type(f"!ttg.memdesc<{body}, #ttg.shared_memory>")
    return parse_type(f"tensor<{body}>")


class _EveryFloat:
    supported_fp8_dtypes = ("fp8e4nv", "fp8e4b8", "fp8e4b15", "fp8e5", "fp8e5b16")


def to_gluon(type: TensorType | str) -> Any:
    """The equal `DistributedLinearLayout`, `SharedLinearLayout` or `PaddedSharedLayout`."""
    from triton.experimental.gluon import language as gl

    tensor = parse_type(str(type))
    bases = {name: list(map(list, points)) for name, points in tensor.layout.bases.items()}
    shape = list(tensor.layout.outputs.values())
    if "register" in bases:
        parts = (bases[name] for name in ("register", "lane", "warp", "block"))
        return gl.DistributedLinearLayout(*parts, shape)
    if "lane" in bases:
        raise Error("Gluon has no linear layout of tensor memory")
    if not tensor.padding:
        return gl.SharedLinearLayout(bases["offset"], bases["block"])
    if bases["block"]:
        raise Error("Triton's releases disagree on how a padded layout spans several CTAs")
    return gl.PaddedSharedLayout(list(map(list, tensor.padding)), bases["offset"], [], shape)
