"""Gluon's layout objects become types, and come back."""

import pytest
import relayout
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
