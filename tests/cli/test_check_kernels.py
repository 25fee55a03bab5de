"""relayout check, with no specification, and its launches."""

import json

import pytest

from bench.gpu.cases import ROOT

KERNELS = ROOT / "tests" / "data" / "kernels"
SCALE = """.target sm_90
.file 1 "scale.cu"
.extern .shared .align 16 .b8 tile[];
.entry _Z5scaleILi4EEvPfi(.param .u64 data, .param .u32 pitch, .param .f32 factor,
                          .param .align 8 .b8 rest[16]) .maxntid 256 {
  .reg .b32 t, c, a, x, p; .reg .b64 g;
  mov.u32 t, %tid.x; mov.u32 c, %ctaid.y; ld.param.u32 p, [pitch]; ld.param.u64 g, [data];
  mad.lo.u32 c, c, 64, t; mad.wide.u32 g, c, 4, g; ld.global.b32 x, [g];
  mov.u32 a, tile; mad.lo.u32 a, t, p, a; ld.param.u32 p, [rest+12]; add.u32 a, a, p;
  .loc 1 17 5
  st.shared.b32 [a], x;
}
.entry other() { ret; }
"""
LAUNCH = ["--entry", "scale", "--threads", "64", "--grid", "1,4"]


@pytest.fixture
def scale(tmp_path):
    path = tmp_path / "scale.ptx"
    path.write_text(SCALE)
    return path


def compiled(name):
    path = KERNELS / f"{name}.ptx"
    return [path, *path.read_text().splitlines()[0].split()[2:]]


def test_a_proof_states_its_launch_and_what_it_leaves_out(relayout):
    verdict, *rest = relayout("check", *compiled("tma_gemm.sm_90")).stdout.splitlines()
    assert verdict == "proved"
    assert "a grid of 4, with 128 threads a CTA and 90136 bytes" in rest[1]
    assert "Races between CTAs on global memory are not checked" in rest[2]


def test_a_finding_has_fields(relayout):
    result = json.loads(
        relayout("check", *compiled("dot_and_sum.sm_90"), "--json", status=1).stdout
    )
    (finding,) = result["findings"]
    assert (result["verdict"], finding["fault"], finding["byte"]) == ("refuted", "race", 16384)
    lines = compiled("dot_and_sum.sm_90")[0].read_text().splitlines()
    assert "wgmma.mma_async" in lines[finding["lines"][0] - 1]
    assert "cp.async" in lines[finding["lines"][1] - 1]


def test_a_finding_names_the_source_line(relayout, scale):
    output = relayout("check", scale, *LAUNCH, "--arguments", "pitch=0,3+12=0", status=1).stdout
    assert "line 11 is scale.cu:17" in output


@pytest.mark.parametrize(
    "arguments",
    ["1=4,3+12=0", "pitch=0x4,rest+8:8=0,factor=1.5", "4,3=bytes:" + "00" * 16, " 1 = 04, 3+12=0"],
)
def test_arguments_are_given_in_any_form(relayout, scale, arguments):
    output = relayout("check", scale, *LAUNCH, "--arguments", arguments).stdout
    assert "at least 256 bytes of dynamic shared memory" in output


def test_a_buffer_with_a_size_has_its_bounds_checked(relayout, scale):
    command = ["check", scale, *LAUNCH, "--arguments", "1=4,3+12=0", "--size"]
    relayout(*command, "data=1024")
    assert "in CTA (0, 3, 0)" in relayout(*command, "data=1020", status=1).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--threads 64", "with --entry:\n  void scale<4>(float*, int)\n  other"),
        ("--entry scale", "with --threads"),
        ("--entry scale<4> --threads 64", "with --grid"),
        ("--entry scale --threads 512", "by its .maxntid"),
        ("--entry scale --threads 1,1,128", "along z must be from 1 to 64"),
        ("--entry scale --threads 64 --grid 1,65536", "along y must be from 1 to 65535"),
        ("--entry scale --threads 64 --grid 3 --cluster 2", "a multiple of the cluster"),
        ("LAUNCH --arguments 3+12=0", "parameter 1 (pitch) has no value"),
        ("LAUNCH --arguments 1=4", "--arguments 3+12=VALUE"),
        ("LAUNCH --arguments 1=4294967296", "fits the 32 bits"),
        ("LAUNCH --arguments 1=four", "no number"),
        ("LAUNCH --arguments 1=4,pitch=4", "given twice"),
        ("LAUNCH --arguments stride=4", "data, pitch, factor, rest"),
        ("LAUNCH --arguments 4=4", "the kernel has 4"),
        ("LAUNCH --arguments 3=4", "is a structure"),
        ("LAUNCH --arguments 1=4,3+12=0 --scratch 300000", "at most 232448 on sm_90"),
        ("LAUNCH --box 0", "PARAMETER=VALUE"),
    ],
)
def test_a_launch_that_is_wrong_or_incomplete_says_what_to_do(relayout, scale, options, message):
    words = options.replace("LAUNCH", " ".join(LAUNCH)).split()
    assert message in relayout("check", scale, *words, status=2).stderr


COPY = """.entry copy(.param .u32 n, .param .u64 to, .param .u64 from) .reqntid 32 {
  .reg .b32 i, j, x; .reg .b64 p; .reg .pred q; .shared .align 4 .b32 tile[32];
  mov.u32 i, %ctaid.x; mov.u32 j, %tid.x; mad.lo.u32 i, i, STEP, j;
  mov.u32 x, tile; mad.lo.u32 j, j, 4, x; setp.lt.u32 q, i, STAGED;
  ld.param.u64 p, [from]; mad.wide.u32 p, i, 4, p; ld.global.b32 x, [p];
  @q st.shared.b32 [j], x; ld.shared.b32 x, [j];
  ld.param.u64 p, [to]; mad.wide.u32 p, i, 4, p; st.global.b32 [p], x;
}"""


@pytest.mark.parametrize(
    ("step", "staged", "grid", "status", "message"),
    [
        (32, 96, 3, 0, "proved"),
        (32, 96, 2, 1, "nothing stores it"),
        (32, 999, 4, 1, "in CTA (3, 0, 0)"),
        (32, 64, 3, 1, "which nothing has stored"),
        (16, 96, 5, 2, "stores it too"),
    ],
)
def test_a_copy_is_that_of_all_ctas(relayout, tmp_path, step, staged, grid, status, message):
    path = tmp_path / "copy.ptx"
    path.write_text(COPY.replace("STEP", str(step)).replace("STAGED", str(staged)))
    options = ["--copy", "96xf32", "--input", "from", "--output", "1", "--grid", grid]
    result = relayout("check", path, *options, status=status)
    assert message in result.stdout + result.stderr
