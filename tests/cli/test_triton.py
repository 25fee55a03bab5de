"""`relayout triton`, as far as it can be judged without Triton."""

import pytest
from samples import COLUMNS, ROWS, blocked, json_lines


def module(*lines, attributes=""):
    body = "\n".join(lines)
    return (
        f'module attributes {{"ttg.num-warps" = 4 : i32, {attributes}ttg.target = "cuda:90"}} {{\n'
        f"tt.func public @f(%x: {ROWS}) {{\n{body}\ntt.return\n}}\n}}\n"
    )


def convert(name="%y", source=ROWS, destination=COLUMNS, attributes=""):
    return f"{name} = ttg.convert_layout %x {attributes}: {source} -> {destination}"


@pytest.fixture
def rewrite(relayout, tmp_path):
    def run(text, *options, status=0):
        before, after = tmp_path / "before.ttgir", tmp_path / "after.ttgir"
        before.write_bytes(text.encode())
        done = relayout("triton", before, "-o", after, *options, status=status)
        return json_lines(done.stdout), after.read_text()

    return run


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_replaces_each_and_keeps_its_location(rewrite, start, newline):
    text = module(convert() + ' loc("k.py":7:1)', convert("%z"))
    report, after = rewrite(start + text.replace("\n", newline))
    assert [line["replaced"] for line in report] == [True, True]
    assert "convert_layout" not in after
    first = after[after.index("%rl.0 =") : after.index("\n", after.index("%y = "))].splitlines()
    assert len(first) > 1 and all(line.endswith('loc("k.py":7:1)') for line in first)


@pytest.mark.parametrize(
    ("between", "count"), [("", 1), ("^bb1:", 2), ("} else {", 2), ("}\nscf.if %c {", 2)]
)
def test_repeats_share_index_arithmetic_within_a_block(rewrite, between, count):
    _, after = rewrite(module("scf.if %c {", convert(), between, convert("%z"), "}"))
    assert after.count("tt.make_range") == count
    assert after.count("ttg.local_alloc") == 2


def test_stays_within_the_shared_memory_that_triton_allocated(rewrite):
    text = module(
        convert(attributes="{allocation.offset = 7168 : i32} "),
        attributes="ttg.shared = 8192 : i32, ",
    )
    ((line,), _) = rewrite(text)
    assert 0 < line["scratch_bytes"] <= 1024


@pytest.mark.parametrize(
    ("operation", "options", "status", "reason"),
    [
        (convert(), ["--scratch", 0], 0, "scratch"),
        (convert(destination=blocked(size=(3, 1))), [], 0, "power"),
        (convert() + " " + convert("%z"), [], 0, "as Triton prints it"),
        (convert(), ["--timeout", 0.0001], 3, ""),
    ],
)
def test_leaves_what_it_cannot_prove(rewrite, operation, options, status, reason):
    report, after = rewrite(module(operation), *options, status=status)
    assert after == module(operation)
    assert not report[0]["replaced"]
    assert reason in report[0]["reason"]
