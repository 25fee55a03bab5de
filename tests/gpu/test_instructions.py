"""The GPU still does what the checked-in record of each instruction says."""

import json

import pytest

from bench.gpu.cases import ROOT
from tests.gpu import instructions

RECORD = json.loads((ROOT / "tests" / "data" / "instructions.json").read_text())


def test_record_has_every_instruction():
    assert list(RECORD["integers"]) == list(instructions.integer_snippets())
    assert list(RECORD["data"]) == [snippet for snippet, _ in instructions.data_snippets()]
    programs = list(RECORD["integer programs"]), list(RECORD["data programs"])
    assert programs == instructions.random_programs()


def test_gpu_agrees_with_record(prepared):
    prepared("instructions", lambda folder: (folder / "empty").touch())
    import cupy

    if int(cupy.cuda.Device().compute_capability) < 90:
        pytest.skip("stmatrix needs sm_90")
    assert instructions.record() | {"gpu": RECORD["gpu"]} == RECORD
