"""`relayout explain` counts what a kernel of PTX does, and its advice works."""

import re

import pytest
from samples import json_lines

from bench.gpu.cases import ROOT

KERNEL = """.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 p, .param .u32 n) .reqntid 64 {{
.reg .b32 %t, %a, %x, %y, %z, %w, %i, %n, %c;
.reg .b64 %g;
.reg .pred %p;
.shared .align 16 .b8 tile[32768];
mov.u32 %t, %tid.x;
ld.param.u32 %n, [n];
ld.param.u64 %g, [p];
{}
ret;
}}"""


def read(stride, access="ld.shared.b32 %x", change=""):
    return f"""mul.lo.u32 %i, %t, {stride};
{change}
mov.u32 %a, tile;
add.u32 %a, %a, %i;
{access}, [%a];"""


@pytest.fixture
def explain(relayout, tmp_path):
    def run(body, *options, status=0):
        path = tmp_path / "k.ptx"
        path.write_text(KERNEL.format(body))
        done = relayout("explain", path, "--json", *options, status=status)
        return done.stderr if status else json_lines(done.stdout)

    return run


def figures(row):
    return row["executions"], row["cycles"], row["conflict_cycles"]


@pytest.mark.parametrize(
    "body, cycles, lost",
    [
        (read(4), 1, 0),
        (read(0), 1, 0),
        (read(8), 2, 1),
        (read(128), 32, 31),
        (read(132), 1, 0),
        (read(16, "ld.shared.v4.b32 {%x, %y, %z, %w}"), 4, 0),
        (read(128, "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%x, %y}"), 16, 14),
        ("atom.shared.add.u32 %x, [tile], 1;", 32, 31),
        ("shfl.sync.bfly.b32 %x, %t, 1, 31, -1;", 1, 0),
    ],
)
def test_the_cycles_of_one_warp(explain, body, cycles, lost):
    (row,) = explain(body, "--grid", 5)
    assert figures(row) == (10, 10 * cycles, 10 * lost)


def test_loops_branches_and_the_grid_weigh_it(explain):
    body = f"""mov.u32 %c, %ctaid.x;
setp.ge.u32 %p, %t, 32;
@%p bra DONE;
AGAIN: {read(8)}
add.u32 %c, %c, 1;
setp.lt.u32 %p, %c, %n;
@%p bra AGAIN;
DONE:"""
    (row,) = explain(body, "--grid", 4, "--arguments", "1=100")
    assert figures(row) == (394, 788, 394)
    (row,) = explain(body, "--grid", 200, "--arguments", "1=200")
    assert row["executions"] == pytest.approx(200 * 201 / 2, rel=0.02)
    assert "--arguments 1=" in explain(body, "--grid", 4, status=2)


@pytest.mark.parametrize("stride", [128, 384, 256])
def test_its_advice_removes_the_conflict(explain, stride):
    (row,) = explain(read(stride))
    assert row["lanes"] == list(range(32)) and row["advice"]
    for advice in row["advice"]:
        first, second = re.findall(r"\b(?:0x\w+|\d+)", advice)
        padded = f"div.u32 %y, %i, {second}; mad.lo.u32 %i, %y, {first}, %i;"
        swizzled = f"shr.u32 %y, %i, {first}; and.b32 %y, %y, {second}; xor.b32 %i, %i, %y;"
        (after,) = explain(read(stride, change=padded if "unused" in advice else swizzled))
        assert after["conflict_cycles"] == 0


def test_what_is_not_priced_is_listed(relayout):
    launch = ["--grid", 1, "--arguments", "3=1024,4=16"]
    text = relayout("explain", ROOT / "tests/data/kernels/gemm.sm_90.ptx", *launch).stdout
    assert re.search(r"cp\.async.*not priced.*wgmma", text, re.DOTALL)
