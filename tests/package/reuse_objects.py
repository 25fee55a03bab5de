"""A compiler launcher that spares the FetchContent test from compiling the library again.

    reuse_objects.py BUILD COMPILER ARGUMENT...

It takes the fetched library's objects from BUILD. One unit of each library is compiled all the
same, to show that its flags and include paths work in a subproject.
"""

import os
import shutil
import sys

COMPILED = ("_core_syntax_cxx.cxx.o", "_lowering__cxx.cxx.o")

build, *command = sys.argv[1:]
output = command[command.index("-o") + 1]
_, is_fetched, name = output.partition("_deps/relayout-build/")
if not is_fetched or name.endswith(COMPILED):
    os.execvp(command[0], command)
shutil.copyfile(os.path.join(build, name), output)
