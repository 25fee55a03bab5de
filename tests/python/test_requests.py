"""The Python package plans, proves and checks as the program does."""

import dataclasses
import json
import multiprocessing
import re
import subprocess
import threading

import pytest
import relayout
from relayout import Instruction, Program

from bench.gpu.cases import ROOT
from tests.cli.samples import MMA, ROWS

PAIR = (MMA, ROWS, "sm_90")
GEMM = (ROOT / "tests/data/kernels/gemm.sm_90.ptx").read_text()
LAUNCH = {"grid": 1, "arguments": {3: 1024, 4: 16}}


def test_figures_and_code_are_the_programs(programs):
    def run(*arguments):
        command = [programs / "relayout", *arguments, "--from", MMA, "--to", ROWS, "--target=sm_90"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    theirs, proof = json.loads(run("prove", "--json")), relayout.prove(*PAIR)
    assert proof and proof.plan == relayout.plan(*PAIR)
    assert (proof.plan.cycles, proof.plan.strategy) == (theirs["cycles"], theirs["strategy"])
    assert relayout.lower(*PAIR, emit="cuda", name="f") == run("lower", "--emit=cuda", "--name=f")
    assert Program.parse(run("lower")) == proof.plan.program == relayout.plan(*PAIR).program
    assert str(relayout.explain(*PAIR)) in run("explain")


def test_a_repeated_request_is_remembered():
    assert relayout.prove(*PAIR) is relayout.prove(*PAIR)
    assert relayout.check(GEMM, **LAUNCH) is relayout.check(GEMM, **LAUNCH)
    assert relayout.prove(*PAIR, scratch=256) is not relayout.prove(*PAIR)


def test_a_timeout_is_unknown_and_is_not_remembered():
    launch = {"grid": 1, "arguments": {3: 1 << 22, 4: 1 << 16}, "timeout": 0.001}
    first = relayout.check(GEMM, **launch)
    assert first.verdict == "unknown" and not first
    assert first is not relayout.check(GEMM, **launch)


@pytest.mark.parametrize("name", ["gpu/sets/memory", "gpu/sets/cluster", "amd/cases"])
def test_programs_survive_being_taken_apart(name):
    cases = (ROOT / f"bench/{name}.jsonl").read_text().splitlines()[::5]
    assert cases
    for case in map(json.loads, cases):
        text = relayout.lower(case["src"], case["dst"], case.get("target", "sm_90"))
        assert text.endswith(str(Program.parse(text)))


def test_a_lowering_that_is_built_by_hand_is_judged():
    lanes = [(1,), (2,), (4,), (8,), (16,)]
    source = relayout.Layout({"lane": lanes}, [32]).as_type("f32")

    def copy_from(lane):
        steps = [
            Instruction("input", ["w0"], [0]),
            Instruction("constant", ["i0"], [lane]),
            Instruction("shuffle", ["w1"], ["w0", "i0"], mode="xor"),
        ]
        return relayout.prove(source, source, "sm_90", program=Program("sm_90", 32, steps, ["w1"]))

    assert copy_from(0).verdict == "proved"
    assert (copy_from(1).verdict, copy_from(1).fault) == ("refuted", "wrong_value")


def test_a_program_without_its_barrier_races(programs, tmp_path):
    program = relayout.plan(*PAIR, strategy="shared").program
    kept = [each for each in program.instructions if each.op != "barrier"]
    broken = dataclasses.replace(program, instructions=kept)
    proof = relayout.prove(*PAIR, program=broken)
    assert proof.verdict == "refuted" and proof.lines

    path = tmp_path / "mine.plan"
    command = [programs / "relayout", "prove", "--from", MMA, "--to", ROWS, "--target=sm_90"]
    for text, status in (
        (f"\ufeff{program}".replace("\n", "\r\n"), 0),
        (str(broken), 1),
        ("w0 =", 2),
    ):
        path.write_text(text)
        done = subprocess.run([*command, "--program", path], capture_output=True, text=True)
        assert done.returncode == status, done.stderr


def test_a_kernel_is_proved_and_its_mutant_refuted():
    result = relayout.check(GEMM, **LAUNCH)
    assert result.verdict == "proved" and result.assumptions
    broken = relayout.check(GEMM.replace("bar.sync", "// bar.sync"), **LAUNCH)
    assert broken.verdict == "refuted" and broken.findings[0].lines
    assert broken.findings[0].message in str(broken)


def test_tma():
    tile = (
        "!ttg.memdesc<128x128xf16, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false,"
        " elementBitWidth = 16}>, #ttg.shared_memory>"
    )
    plan = relayout.tma(tile, "sm_90", shape=(4096, 4096), strides=[8192])
    assert (plan.verdict, plan.box, plan.swizzle_bytes) == ("proved", (64, 128), 128)
    assert "cuTensorMapEncodeTiled" in plan.cuda


@pytest.mark.parametrize(
    "ask, cause",
    [
        (lambda: relayout.prove("tensor<", ROWS, "sm_90"), "source:1:8"),
        (lambda: relayout.plan(MMA, ROWS, "sm_9"), "sm_90"),
        (lambda: relayout.plan(*PAIR, scratch=-1), "scratch"),
        (lambda: relayout.plan(*PAIR, strategy="fast"), "fast"),
        (lambda: relayout.plan(*PAIR, group=(2**32 - 1, 1)), "warp"),
        (lambda: relayout.plan(*PAIR, group=(0, 16)), "barrier"),
        (lambda: relayout.prove(*PAIR, timeout=0), "timeout"),
        (lambda: relayout.prove(*PAIR, program="threads 32", scratch=0), "does not apply"),
        (lambda: relayout.prove(*PAIR, program="w0 = input 0\nw1 = shift"), "line 2"),
        (lambda: relayout.lower(*PAIR, emit="ptx"), "LLVM's back ends"),
        (lambda: relayout.lower(*PAIR, emit="cuda", name="a b"), "name"),
        (lambda: relayout.check(GEMM, grid=(1, 2, 3, 4)), "grid"),
        (lambda: relayout.check("kernel.ptx"), "ptx: error"),
        (lambda: relayout.check("\udc80"), "UTF-8"),
        (lambda: relayout.tma(MMA, "sm_90"), "shared memory"),
    ],
)
def test_bad_input_is_named(ask, cause):
    with pytest.raises(relayout.Error, match=cause):
        ask()


def test_other_threads_run_meanwhile():
    entered, turns = threading.Event(), 0

    def work():
        entered.set()
        relayout.check(GEMM, grid=1, arguments={3: 1 << 22, 4: 1 << 16}, timeout=0.5)

    worker = threading.Thread(target=work)
    worker.start()
    entered.wait()
    while worker.is_alive():
        worker.join(0.001)
        turns += 1
    assert turns > 10


def verdict_within(scratch):
    return relayout.prove(*PAIR, scratch=scratch, timeout=20).verdict


def test_a_forked_worker_can_prove():
    assert verdict_within(4000) == "proved"
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(verdict_within, [4001, 4002]).get(60) == ["proved"] * 2


def test_the_guide_runs(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 3
    exec("\n".join(blocks), {})
