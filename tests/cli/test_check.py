import json
import shutil
import subprocess

import pytest

from bench.gpu.cases import ROOT

PTX = ROOT / "tests" / "data" / "ptx"
INDEX = [json.loads(line) for line in (PTX / "index.jsonl").read_text().splitlines()]
TRANSPOSE = ["--copy", "64x96xf32", "--permute", "1,0", "--threads", "32,8"]


def arguments(entry):
    types = (
        ["--copy", entry["copy"]]
        if "copy" in entry
        else ["--from", entry["src"], "--to", entry["dst"]]
    )
    return [PTX / entry["file"], *types]


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_verdict_and_status(relayout, entry):
    status = int(entry["expect"] == "refuted")
    done = relayout(
        "check", *arguments(entry), "--scratch", entry["scratch"], "--json", status=status
    )
    assert json.loads(done.stdout)["verdict"] == entry["expect"]


def test_states_the_scratch_that_it_assumed(relayout):
    entry = next(entry for entry in INDEX if entry["file"].startswith("copy") and entry["scratch"])
    assert f"at least {entry['scratch']} bytes" in relayout("check", *arguments(entry)).stdout
    relayout("check", *arguments(entry), "--scratch", entry["scratch"] - 1, status=1)


def test_options_may_precede_the_file(relayout, tmp_path):
    queries = tmp_path / "queries.smt2"
    done = relayout("check", "--save-queries", queries, *TRANSPOSE, PTX / "transpose.ptx")
    assert done.stdout == "proved\n"
    assert "(check-sat)" in queries.read_text()


def test_timeout_is_unknown(relayout):
    done = relayout("check", PTX / "transpose.ptx", *TRANSPOSE, "--timeout", "0.001", status=3)
    assert done.stdout.startswith("unknown")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--copy", "64x96"], "such as 64x64xi16"),
        (["--copy", "64x96xf32"], "threads must be given"),
        (["--copy", "64x96xf32", "--threads", "50,50"], "at most 1024 threads"),
        (["--copy", "64x96xf32", "--permute", "1,1"], "each of the 2 axes once"),
        (["--copy", "999999x999999xf32", "--threads", "32,8"], "at most"),
        ([*TRANSPOSE, "--arguments", "1"], "only 0 parameters"),
        ([*TRANSPOSE, "--entry", "other"], "with --entry:\n  transpose"),
    ],
)
def test_bad_input(relayout, options, message):
    done = relayout("check", PTX / "transpose.ptx", *options, "--json", status=2)
    assert json.loads(done.stdout)["verdict"] == "invalid"
    assert message in done.stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on the PATH")
@pytest.mark.parametrize(("omitted", "status"), [(0, 0), (1, 1), (2, 1)])
def test_example_transpose(relayout, tmp_path, omitted, status):
    ptx = tmp_path / "transpose.ptx"
    source = ROOT / "examples" / "transpose.cu"
    subprocess.run(
        ["nvcc", "-arch=sm_90", "-ptx", f"-DOMIT={omitted}", source, "-o", ptx], check=True
    )
    done = relayout("check", ptx, *TRANSPOSE, status=status)
    assert ("race" in done.stdout) == bool(omitted)
