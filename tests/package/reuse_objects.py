"""A compiler launcher that spares a test from compiling the libraries again.

    reuse_objects.py BUILD COMPILER ARGUMENT...

It takes their objects from BUILD. Some units are compiled all the same, to show that the flags and
include paths work in the other build.
"""

import os
import shutil
import sys

COMPILED = ("_core_syntax_cxx.cxx.o", "_lowering__cxx.cxx.o")

build, *command = sys.argv[1:]
output = command[command.index("-o") + 1]
name = output.removeprefix("_deps/relayout-build/")
if "/Unity/unity_relayout_" not in name or "/relayout.dir/" in name or name.endswith(COMPILED):
    os.execvp(command[0], command)
shutil.copyfile(os.path.join(build, name), output)
