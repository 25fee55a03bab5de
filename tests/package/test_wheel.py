"""The wheel builds, and works in a fresh environment away from the checkout."""

import os
import re
import subprocess
import sys

from bench.gpu.cases import ROOT
from tests.cli.samples import MMA, ROWS


def test_the_wheel(programs, tmp_path):
    def run(*command, status=0):
        environment = {name: os.environ[name] for name in os.environ if name != "PYTHONPATH"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    launcher = [sys.executable, "-S", ROOT / "tests/package/reuse_objects.py", programs.parent]
    reuse = f"cmake.define.CMAKE_CXX_COMPILER_LAUNCHER={';'.join(map(str, launcher))}"
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-build-isolation", "--no-index", "--config-settings", reuse, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size <= 40e6

    run(sys.executable, "-m", "venv", "--without-pip", "fresh")
    python, program = tmp_path / "fresh/bin/python", tmp_path / "fresh/bin/relayout"
    run(*pip, "--python", python, "install", "--no-index", wheel)
    script = f"import relayout; print(relayout.prove({MMA!r}, {ROWS!r}, 'sm_90').verdict)"
    loaded = run(python, "-c", script + "; print(open('/proc/self/maps').read())")
    assert loaded.startswith("proved") and "LLVM" not in loaded
    assert {path.startswith(str(tmp_path)) for path in re.findall(r"/\S*libz3", loaded)} == {True}

    pair = ["--from", MMA, "--to", ROWS, "--target", "sm_90"]
    assert run(program, "prove", *pair).startswith("proved")
    assert "scripts/demo" in run(program, "lower", *pair, "--emit", "ptx", status=2)
