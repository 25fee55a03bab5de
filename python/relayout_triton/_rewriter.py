"""Lowers a kernel's TTGIR to LLVM IR, with relayout's conversions where they can be had."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import triton
from relayout import Error
from relayout._call import call, record
from triton._C.libtriton import ir, nvidia, passes
from triton.backends.nvidia.compiler import get_ptx_version_from_options

from ._report import Conversion
from ._ttgir import conversions_in

Lower = Callable[[Any, dict[str, Any]], str]

RELEASE = ".".join(triton.__version__.split(".")[:2])
# Triton is told of our scratch by stores of poison, which would overwrite our data if they ran.
# It is always right to leave such a store out. Some releases write it as inline assembly.
POISON = r"(?:<\d+ x i\d+>|i\d+) (?:poison|undef)"
ANNOUNCEMENT = re.compile(
    rf'^ +(?:store {POISON}, ptr addrspace\(3\)|(?:tail )?call void asm sideeffect "st\.shared'
    rf'[^;"]*;", "[^"]*"\(ptr addrspace\(3\) (?:[^,]*|.*@global_smem, i\d+ \d+\))'
    rf"(?:, {POISON})+\)).*\n",
    re.M,
)
OTHER_ANNOUNCEMENT = re.compile(r"st(?:matrix.*)?\.shared.* (?:poison|undef)[,)]")


def allocate(module: Any, options: Any) -> int:
    """Runs Triton's passes up to its allocator, which may all run again. Gives the bytes taken."""
    capability = int(options.arch.removeprefix("sm"))
    manager = ir.pass_manager(module.context)
    passes.ttgpuir.add_combine_tensor_select_and_if(manager)
    passes.convert.add_scf_to_cf(manager)
    passes.gluon.add_inliner(manager)
    nvidia.passes.ttgpuir.add_allocate_shared_memory_nv(
        manager, capability, get_ptx_version_from_options(options, capability)
    )
    manager.run(module, "relayout")
    return int(module.get_int_attr("ttg.shared"))


def parse(text: str, context: Any) -> Any:
    with tempfile.TemporaryDirectory(prefix="relayout-") as folder:
        path = Path(folder, "kernel.ttgir")
        path.write_text(text, encoding="utf-8")
        module = ir.parse_mlir_module(str(path), context)
    module.context = context
    return module


def lower_ours(
    module: Any, metadata: dict[str, Any], options: Any, lower: Lower
) -> tuple[str | None, list[Conversion]]:
    """The code needs no more shared memory than Triton's. It is None if nothing is replaced."""
    if options.backend_name != "cuda":
        raise Error("only conversions on NVIDIA GPUs are replaced")
    if getattr(options, "instrumentation_mode", ""):
        raise Error("the kernel is instrumented")
    budget = limit = allocate(module, options)
    text = module.str()
    # Only partitions that run at once often need more than before. Elsewhere that is so rare
    # that it is cheaper to find out by lowering than to run the allocator once more.
    has_partitions = "ttg.warp_specialize" in text
    while True:
        answer = call("rewrite", module=text, release=RELEASE, scratch=budget)
        conversions = [record(Conversion, each) for each in answer["conversions"]]
        if not any(each.replaced for each in conversions):
            return None, conversions
        largest = max(each.scratch_bytes for each in conversions)
        rewritten = parse(answer["module"], module.context)
        if largest and has_partitions and allocate(rewritten, options) > limit:
            budget = largest // 2
            continue
        learned = dict(metadata)
        code = lower(rewritten, learned)
        code = ANNOUNCEMENT.sub("", code) if largest else code
        if largest and OTHER_ANNOUNCEMENT.search(code):
            budget = 0
        elif largest and learned["shared"] > max(limit, getattr(options, "min_shared_mem", 0) or 0):
            budget = largest // 2
        else:
            metadata.update(learned)
            return code, conversions


def rewrite_and_lower(
    module: Any, metadata: dict[str, Any], options: Any, lower: Lower
) -> tuple[str, list[Conversion]]:
    text = module.str()
    code, conversions = None, list[Conversion]()
    if "convert_layout" in text:
        try:
            code, conversions = lower_ours(module, metadata, options, lower)
        # Whatever went wrong, a kernel that compiles without us must compile.
        except Exception as error:
            reason = str(error) if isinstance(error, Error) else f"rewriting failed: {error!r}"
            conversions = [Conversion(*pair, False, reason=reason) for pair in conversions_in(text)]
    return code or lower(module, metadata), conversions
