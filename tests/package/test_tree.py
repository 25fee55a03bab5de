"""The folders of the source form layers."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePath

from bench.gpu.cases import ROOT

LIBRARIES = ("api", "core", "dialect", "lowering", "tools", "verify")


def includes_by_folder():
    folders = defaultdict(set)
    for library in LIBRARIES:
        for path in [*(ROOT / library).rglob("*.h"), *(ROOT / library).rglob("*.cpp")]:
            own = path.parent.relative_to(ROOT)
            headers = re.findall(r'#include "relayout/(.*)"', path.read_text())
            folders[own] |= {PurePath(header).parent for header in headers} - {own}
    return folders


def test_no_folders_include_each_other():
    order = list(graphlib.TopologicalSorter(includes_by_folder()).static_order())
    assert order.index(PurePath("core")) < order.index(PurePath("api"))
