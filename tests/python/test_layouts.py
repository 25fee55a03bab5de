"""Layouts in Python, and as Gluon and CuTe have them."""

import json
from xml.etree import ElementTree

import pytest
import relayout
from relayout import Layout

from bench.gpu.cases import ROOT
from tests.cli.samples import MMA, ROWS

TILE = Layout({"register": [(0, 1)], "lane": [(0, 2), (1, 0), (2, 0)]}, (4, 4))
# What CUTLASS prints for each layout, and what it gives at some indices.
CUTE = [json.loads(line) for line in (ROOT / "tests/data/cute.jsonl").read_text().splitlines()]


def test_the_algebra():
    warps = Layout({"warp": [(1, 0)]}, (2, 1))
    whole = TILE * warps
    assert TILE(register=1, lane=5) == (2, 3) and whole(warp=1, lane=1) == (4, 2)
    assert whole.inputs == {"register": 2, "lane": 8, "warp": 2}
    assert whole.divide_left(TILE).bases["warp"] == ((1, 0),) and TILE.divide_left(whole) is None
    assert whole.divide_right(warps).bases["lane"] == TILE.bases["lane"]
    assert TILE.invert()(dim0=2, dim1=3) == (1, 5) == TILE.pseudo_invert()(dim0=2, dim1=3)
    assert TILE.compose(TILE.invert()) == TILE.invert_and_compose(TILE)
    assert whole.invert_and_compose(whole).quotient(["warp"]) == TILE.invert_and_compose(TILE)
    assert TILE.sublayout(["lane"], ["dim0"]).free_variables("lane") == 1
    assert TILE.transpose_outputs(["dim1", "dim0"])(register=1) == (1, 0)
    assert list(TILE.transpose_inputs(["lane", "register"]).inputs) == ["lane", "register"]
    assert TILE.reshape_inputs({"offset": 16}).reshape_outputs({"dim0": 16})(offset=1) == (4,)
    assert TILE.is_injective() and not TILE.sublayout(["lane"], ["dim1"]).is_surjective()
    assert eval(repr(whole)) in {whole}


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: Layout({"thread": [(1,)]}, [2]), "no dimension"),
        (lambda: Layout({"lane": [(1,)]}, [3]), "power of two"),
        (lambda: Layout({"lane": [(2,)]}, [2]), "outside"),
        (lambda: Layout({"lane": [(1, 0)]}, [2]), "1 coordinate"),
        (lambda: Layout({"lane": [(0,)] * 60, "warp": [(0,)] * 60}, [2]), "64"),
        (lambda: Layout({}, [2**40, 2**40]), "64"),
        (lambda: TILE(lane=8), "outside"),
        (lambda: TILE(warp=1), "no input"),
        (lambda: TILE.as_type("f17"), "f17"),
        (lambda: TILE.invert().as_type("f16"), "inputs|outputs|dimension"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(relayout.Error, match=cause):
        make()


def test_a_type_goes_through_its_layout_and_draws_itself():
    tensor = relayout.parse_type(MMA)
    again = tensor.layout.as_type(tensor.element)
    assert again.layout == tensor.layout
    assert relayout.plan(again, ROWS, "sm_90") == relayout.plan(MMA, ROWS, "sm_90")
    for picture in tensor._repr_svg_(), tensor.svg("hardware"), TILE._repr_svg_():
        assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert TILE.invert()._repr_svg_() is None


@pytest.mark.parametrize("case", CUTE, ids=lambda case: case["text"])
def test_cute_layouts_agree_with_cute(case):
    rows, columns = case["shape"]
    head = f"{rows}x{columns}x{case['element']}"
    if case["kind"] == "tv":
        layout = relayout.parse_type(f"tensor<{head}, #cute.tv<{case['text']}>>").layout
        for index, position in case["values"]:
            value, thread = divmod(index, case["threads"])
            held = layout(register=value, lane=thread % 32, warp=thread // 32)
            assert held == (position % rows, position // rows)
        return
    for text in case["text"], case["tensor"]:
        tile = relayout.parse_type(f"!ttg.memdesc<{head}, #cute.shared<{text}>>")
        place = tile.layout.invert()
        for index, address in case["values"]:
            offset, _ = place(dim0=index % rows, dim1=index // rows)
            assert offset + sum(offset // every * pad for every, pad in tile.padding) == address


@pytest.mark.parametrize(
    "encoding, cause",
    [
        ("shared<(8,6):(6,1)>", "power of two"),
        ("shared<(8,8):(4,1)>", "overlap"),
        ("shared<(8,8):(11,1)>", "gap"),
        ("shared<(8,8):((8),1)>", "nested alike"),
        ("shared<Sw<3,3,3> o _4 o (8,8):(8,1)>", "must be 0"),
        ("shared<Sw<3,3,2> o _0 o (8,8):(8,1)>", "needs"),
        ("shared<Sw<2,3,-3> o _0 o (8,8):(8,1)>", "past"),
        ("shared<S<3,4,3> o 0 o (8,8):(8,1)>", "what it counts"),
        ("shared<Sw<3,4,3> o smem_ptr[32b](unset) o (8,8):(8,1)>", "32 bits"),
        ("tv<(8,8):(8,1)>", "32 threads"),
        ("tv<(32,2):(1,16)>", "overlap"),
        ("tv<(32,4):(1,32)>", "cover"),
        ("tv<64:1>", "two modes"),
    ],
)
def test_a_cute_layout_that_is_not_linear_is_refused(encoding, cause):
    kind = "tensor" if encoding.startswith("tv") else "!ttg.memdesc"
    with pytest.raises(relayout.Error, match=cause):
        relayout.parse_type(f"{kind}<8x8xf16, #cute.{encoding}>")
