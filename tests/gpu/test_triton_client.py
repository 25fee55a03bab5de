"""Triton kernels give the same bits with our conversions. Needs the package beside the GPU."""

import pytest


def test_outputs_are_identical():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("a Hopper GPU is needed")
    relayout_triton = pytest.importorskip("relayout_triton")

    from bench.triton_client.measure import compare
    from bench.triton_client.workloads import WORKLOADS

    for workload in WORKLOADS:
        result = compare(workload, samples=0)
        assert relayout_triton.report_of(result.ours.kernel).replaced, workload.name
        assert result.ours.matches(result.theirs), workload.name
