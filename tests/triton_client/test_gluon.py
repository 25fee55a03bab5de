"""Gluon's layout objects become types, and come back."""

import pytest
import relayout
import triton
from triton._C.libtriton import gluon_ir, ir
from triton.experimental.gluon import language as gl

from tests.cli.samples import MMA, ROWS

BLOCKED = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0])
ACCUMULATOR = gl.NVMMADistributedLayout([2, 0], [4, 1], [16, 8])


def test_they_are_the_layouts_that_triton_prints():
    assert relayout.from_gluon(ACCUMULATOR, (64, 64), gl.float16) == relayout.parse_type(MMA)
    assert relayout.from_gluon(BLOCKED, (64, 64), "f16") == relayout.parse_type(ROWS)


@pytest.mark.parametrize(
    "layout, shape",
    [
        (BLOCKED, (128, 32)),
        (gl.SliceLayout(1, ACCUMULATOR), (64,)),
        (gl.DotOperandLayout(0, ACCUMULATOR, 2), (64, 64)),
        (gl.NVMMASharedLayout(128, 8, 2), (64, 128)),
        (gl.SwizzledSharedLayout(8, 1, 8, [1, 0]), (3, 64, 64)),
        (gl.PaddedSharedLayout.with_identity_for([[64, 8]], [64, 64], [1, 0]), (64, 64)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_there_and_back(layout, shape):
    tensor = relayout.from_gluon(layout, shape, gl.float8e5)
    again = relayout.from_gluon(relayout.to_gluon(tensor), shape, gl.float8e5)
    assert (again.layout, again.padding, again.element_bits) == (tensor.layout, tensor.padding, 8)


def test_a_shape_of_another_rank_is_refused():
    with pytest.raises(relayout.Error, match="rank"):
        relayout.from_gluon(BLOCKED, (64,), "f16")


@pytest.mark.skipif(triton.__version__ < "3.9", reason="older releases refuse them")
@pytest.mark.parametrize(
    "layout, shape",
    [
        (gl.NVMMADistributedLayout([2, 0], [2, 2], [16, 16]), [64, 64]),
        (gl.DotOperandLayout(1, gl.NVMMADistributedLayout([2, 0], [2, 2], [16, 16]), 2), [64, 64]),
        (
            gl.DotOperandLayout(0, gl.NVMMADistributedLayout([3, 0], [2, 4, 2], [16, 32, 16]), 2),
            [4, 128, 64],
        ),
    ],
)
def test_rare_mma_layouts_are_tritons(layout, shape):
    context = ir.context()
    ir.load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    theirs = builder.to_linear_layout(layout._to_ir(builder), shape)
    ours = relayout.to_gluon(relayout.from_gluon(layout, shape, "f16"))
    assert ours == theirs
