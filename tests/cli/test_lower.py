import os
import re
import resource
import shutil
import subprocess

import pytest
from samples import COLUMNS, ROWS, SHARED, VIEW, blocked, case, json_lines, pair

from bench.gpu import prepare
from bench.gpu.cases import read_records, scratch_of, write_records


@pytest.mark.parametrize(
    ("form", "sign"),
    [
        ("plan", "barrier cta"),
        ("mlir", "llvm.func @convert"),
        ("llvm", "@llvm.nvvm.barrier"),
        ("ptx", ".visible .func"),
    ],
)
def test_forms(relayout, form, sign):
    done = relayout("lower", *pair(), "--emit", form)
    assert sign in done.stdout
    assert done.stderr == ""
    assert relayout("lower", *pair(), "--emit", form).stdout == done.stdout


@pytest.mark.parametrize(("form", "reader"), [("mlir", "mlir-opt-22"), ("llvm", "opt-22")])
@pytest.mark.parametrize("wrapper", [[], ["--kernel"]])
def test_llvms_own_tools_read_the_output(relayout, form, reader, wrapper):
    if not shutil.which(reader):
        pytest.skip(f"{reader} is not installed")
    text = relayout("lower", *pair(ROWS, VIEW), "--emit", form, *wrapper).stdout
    subprocess.run([reader, "-o", "/dev/null"], input=text, text=True, check=True)


def test_kernel_states_its_launch(relayout):
    ptx = relayout("lower", *pair(), "--emit", "ptx", "--kernel", "--scratch", 4096).stdout
    assert 0 < scratch_of(ptx) <= 4096
    assert ".reqntid 128" in ptx
    assert len(re.findall(r"\.param ", ptx)) == 4

    ptx = relayout("lower", *pair(VIEW, ROWS), "--emit", "ptx", "--kernel").stdout
    assert scratch_of(ptx) == 128 * 128 * 2
    assert len(re.findall(r"\.param ", ptx)) == 6


def test_a_failure_leaves_the_old_output(relayout, tmp_path):
    output = tmp_path / "out.ptx"
    assert relayout("lower", *pair(), "--emit", "ptx", "-o", output).stdout == ""
    written = output.read_text()
    assert written == relayout("lower", *pair(), "--emit", "ptx").stdout
    relayout("lower", *pair(), "--emit", "ptx", "--scratch", 0, "-o", output, status=2)
    assert output.read_text() == written
    assert list(tmp_path.iterdir()) == [output]


def test_output_goes_through_links_and_pipes(relayout, tmp_path):
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    file.touch()
    link.symlink_to(file)
    relayout("lower", *pair(), "-o", link)
    assert link.is_symlink()

    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        relayout("lower", *pair(), "-o", pipe)
        assert reader.read() == file.read_text() != ""


def test_batch_writes_alternatives_cheapest_first(relayout, tmp_path):
    write_records(tmp_path / "cases.jsonl", [case("a"), case("b", destination=SHARED)])
    options = ["--emit", "ptx", "--kernel", "--output-dir", tmp_path / "out", "--alternatives", 3]
    index = json_lines(relayout("lower", tmp_path / "cases.jsonl", *options).stdout)

    assert {plan["file"] for plan in index} == {path.name for path in (tmp_path / "out").iterdir()}
    first = [plan for plan in index if plan["id"] == "a"]
    assert [plan["file"] for plan in first] == ["a.0.ptx", "a.1.ptx", "a.2.ptx"]
    assert first == sorted(first, key=lambda plan: plan["score"])
    for plan in first:
        assert plan["scratch_bytes"] == scratch_of((tmp_path / "out" / plan["file"]).read_text())


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden", "-flag", "x" * 300, "good"])
def test_batch_refuses_unsafe_and_repeated_ids(relayout, tmp_path, name):
    write_records(tmp_path / "cases.jsonl", [case("good"), case(name), case("last")])
    done = relayout("lower", tmp_path / "cases.jsonl", "--output-dir", tmp_path / "out", status=2)
    assert "cases.jsonl:2" in done.stderr
    files = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"cases.jsonl", "good.plan", "last.plan"}


@pytest.mark.parametrize(
    "target", [f"sm_{n}" for n in (75, 80, 86, 87, 89, 90, 100, 103, 120, 121)]
)
@pytest.mark.parametrize("wrapper", [[], ["--kernel"]])
def test_ptx_assembles(assemble, target, wrapper):
    cases = read_records(prepare.SETS / "timed.jsonl")[::60]
    cases += [case("load", VIEW, COLUMNS), case("store", COLUMNS, VIEW)]
    cases += [case("bits", blocked("4x8xi1"), blocked("4x8xi1", lanes=(8, 4)))]
    targets = assemble(cases, "--target", target, *wrapper)
    assert [each.removesuffix("a") for each in targets] == [target] * len(cases)


def test_a_file_keeps_its_mode(relayout, tmp_path):
    path = tmp_path / "secret.plan"
    path.touch(0o600)
    relayout("lower", *pair(), "-o", path)
    assert (path.stat().st_mode & 0o777, path.read_text()[:2]) == (0o600, "//")


def test_a_failed_write_is_no_refutation(relayout, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    path = tmp_path / "old.plan"
    path.write_text("old")
    done = relayout("lower", *pair(), "-o", path, status=2, preexec_fn=limit_files)
    assert "cannot write" in done.stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
    with open("/dev/full", "w") as full:
        relayout("lower", *pair(), status=2, stdout=full, stderr=full)


def test_a_budget_that_makes_the_program_too_long(relayout):
    types = [type_.replace("64x64", "1024x1024") for type_ in (ROWS, COLUMNS)]
    done = relayout("lower", *pair(*types), "--scratch", 4, status=2)
    assert "allow more scratch" in done.stderr


def test_the_search_shows_the_example_of_the_shuffles(relayout):
    """That at the head of lowering/strategies/Shuffle.cpp, on the first four lanes."""

    def linear(word, lane):
        lanes = [[lane], [4], [8], [16], [32]]
        bases = f"register = [[{word}]], lane = {lanes}, warp = [], block = []"
        return f"tensor<64xi32, #ttg.linear<{{{bases}}}>>"

    done = relayout("lower", *pair(linear(1, 2), linear(2, 1)), "--dump-search")
    assert done.stderr.startswith("keep")
    # The vectors count bytes.
    assert "sent        bytes (1, 2), words (4), threads (12, 16," in done.stderr
    assert "received    bytes (1, 2), words (8), threads (12, 16," in done.stderr
