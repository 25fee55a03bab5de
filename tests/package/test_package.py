"""Outside projects use the library as docs/embedding.md shows, away from the checkout."""

import re
import shutil
import subprocess
import sys

import pytest

from bench.gpu.cases import ROOT

BLOCKED = (
    "tensor<32x32xf16, #ttg.blocked<{{sizePerThread = {}, threadsPerWarp = {},"
    " warpsPerCTA = {}, order = {}}}>>"
)
ROWS = BLOCKED.format([1, 8], [8, 4], [4, 1], [1, 0])
COLUMNS = BLOCKED.format([8, 1], [4, 8], [1, 4], [0, 1])

# An empty value stops the search for Z3's header.
WITHOUT_Z3_OR_MLIR = ["-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON", "-DZ3_INCLUDE_DIR="]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def cache(programs):
    """The settings of the build under test."""
    text = (programs.parent / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):\w+=(.*)$", text, re.MULTILINE))


@pytest.fixture(scope="module")
def prefix(programs, tmp_path_factory):
    """The CPack archive, unpacked. CPack fills it through `cmake --install`'s script."""
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "-B", folder / "made", cwd=programs.parent)
    (archive,) = (folder / "made").glob("*.tar.gz")
    run("tar", "-xf", archive, "-C", folder)
    shutil.rmtree(folder / "made")
    (unpacked,) = folder.iterdir()
    return unpacked


@pytest.fixture
def configure(cache, tmp_path):
    """Configures the project in `tmp_path`, unoptimised."""
    compilers = [f"-D{key}={cache[key]}" for key in ("CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER")]
    return lambda *options: subprocess.run(
        ["cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", *compilers, *options],
        capture_output=True,
        text=True,
    )


def build(configured, folder):
    assert configured.returncode == 0, configured.stderr
    run("cmake", "--build", folder / "build")


def write_project(folder, components, source):
    targets = " ".join(f"relayout::{name}" for name in components.split())
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(outside CXX)\n"
        f"find_package(relayout REQUIRED COMPONENTS {components})\n"
        f"add_executable(outside Main.cpp)\ntarget_link_libraries(outside PRIVATE {targets})\n"
    )
    (folder / "Main.cpp").write_text(source)


def check_planner_alone(program):
    scores = [float(line.split()[1]) for line in run(program).splitlines()]
    assert len(scores) == 4
    assert scores[-1] < min(scores[:-1])
    assert not re.search("libLLVM|libz3|libMLIR", run("ldd", program))


def test_the_package_does_not_refer_to_the_checkout(prefix):
    files = list(prefix.rglob("*.cmake"))
    assert files
    assert [path for path in files if str(ROOT) in path.read_text()] == []
    assert all(path.resolve().is_relative_to(prefix) for path in prefix.rglob("*"))


def test_the_installed_programs_run(prefix, cache):
    types = ["--from", ROWS, "--to", COLUMNS, "--target", "sm_90"]
    assert "proved" in run(prefix / "bin/relayout", "prove", *types, cwd=prefix)

    arguments = ["--relayout-lower", ROOT / "examples/transpose.mlir"]
    lowered = run(prefix / "bin/relayout-opt", *arguments)
    assert "@relayout_scratch" in lowered
    (plugin,) = prefix.rglob("relayout-plugin.so")
    pipeline = "--pass-pipeline=builtin.module(relayout-lower)"
    stock = [cache["RELAYOUT_MLIR_OPT"], f"--load-dialect-plugin={plugin}", pipeline]
    assert run(*stock, arguments[1]) == lowered


def test_find_package(prefix, configure, tmp_path):
    shutil.copytree(ROOT / "examples/installed", tmp_path, dirs_exist_ok=True)
    build(configure(f"-DCMAKE_PREFIX_PATH={prefix}"), tmp_path)
    types = ["--from", ROWS, "--to", COLUMNS, "--target", "sm_90"]
    wanted = run(prefix / "bin/relayout", "lower", *types, "--emit", "ptx")
    assert run(tmp_path / "build/lower", ROWS, COLUMNS) == wanted


def test_the_dialect_links(prefix, configure, tmp_path):
    source = """
        #include "relayout/dialect/Dialect.h"
        #include "relayout/dialect/Passes.h"
        int main(int, char **argv) {
          relayout::registerPasses();
          mlir::MLIRContext context;
          context.loadDialect<relayout::RelayoutDialect>();
          auto layout = relayout::LayoutAttr::get(&context, argv[1]);
          llvm::outs() << layout.getTensorType().wordsPerThread();
        }
    """
    write_project(tmp_path, "dialect", source)
    build(configure(f"-DCMAKE_PREFIX_PATH={prefix}"), tmp_path)
    assert run(tmp_path / "build/outside", ROWS) == "4"


def test_only_the_planner_does_without_z3_and_mlir(prefix, configure, tmp_path):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *WITHOUT_Z3_OR_MLIR]
    source = (ROOT / "examples/fetched/Cost.cpp").read_text()
    write_project(tmp_path, "lowering", source)
    build(configure(*options), tmp_path)
    check_planner_alone(tmp_path / "build/outside")

    for component, cause in [("api", "Z3"), ("emit", "MLIR"), ("planner", "no component")]:
        write_project(tmp_path, component, source)
        refused = configure(*options)
        assert refused.returncode != 0
        assert cause in " ".join(refused.stderr.split())


def test_the_headers_need_no_rtti_and_a_host_may_link_all_of_llvm(prefix, configure, tmp_path):
    headers = [
        path.relative_to(prefix / "include")
        for path in (prefix / "include/relayout").glob("[aclv]*/**/*.h")
        if not re.search("mlir/|ProgramEmitter", str(path))
    ]
    source = "".join(f'#include "{header}"\n' for header in headers)
    source += """
        #include "llvm/IR/LLVMContext.h"
        int main(int, char **argv) {
          llvm::LLVMContext context;
          auto transfer = llvm::cantFail(relayout::parseTransfer(argv[1], argv[2], "sm_90"));
          llvm::outs() << relayout::judgePlan(transfer).judgement.verdict();
        }
    """
    write_project(tmp_path, "api", source)
    with (tmp_path / "CMakeLists.txt").open("a") as project:
        project.write("target_link_libraries(outside PRIVATE LLVM)\n")
    build(configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-fno-rtti"), tmp_path)
    assert run(tmp_path / "build/outside", ROWS, COLUMNS) == "proved"


@pytest.mark.parametrize("use", ["find_package(relayout REQUIRED)", "add_subdirectory({} r)"])
def test_a_host_with_another_llvm_is_told(prefix, configure, tmp_path, use):
    (tmp_path / "LLVMConfig.cmake").write_text("set(LLVM_PACKAGE_VERSION 14.0.6)\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(host CXX)\n"
        f"find_package(LLVM CONFIG REQUIRED)\n{use.format(ROOT)}\n"
    )
    refused = configure(f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLLVM_DIR={tmp_path}")
    assert "need LLVM 22, but this project uses LLVM 14.0.6" in " ".join(refused.stderr.split())
    assert re.search(f"LLVM_DIR:\\w+={tmp_path}\n", (tmp_path / "build/CMakeCache.txt").read_text())


def test_c(prefix, configure, tmp_path):
    shutil.copytree(ROOT / "examples/c", tmp_path, dirs_exist_ok=True)
    strict = "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -pedantic -Werror"
    build(configure(f"-DCMAKE_PREFIX_PATH={prefix}", strict, *WITHOUT_Z3_OR_MLIR), tmp_path)
    lines = run(tmp_path / "build/prove", ROWS, COLUMNS).splitlines()
    assert lines[0].startswith("proved, ") and {"store", "barrier", "load"} < set(lines)
    refused = subprocess.run([tmp_path / "build/prove", ROWS, "tensor<"], capture_output=True)
    assert refused.returncode == 2 and b"destination:1:8" in refused.stderr


def test_the_c_library_exports_its_own_functions_alone(prefix):
    (library,) = prefix.glob("lib*/**/librelayout.so")
    symbols = run("nm", "-D", "--defined-only", "-j", library).split()
    assert len(symbols) > 5 and all(name.lower().startswith("relayout_") for name in symbols)
    assert not re.search(r"LLVM|stdc\+\+", run("readelf", "-d", library))


def test_a_cxx17_host_with_llvm_14_uses_the_c_library(prefix, configure, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(host C CXX)\nset(CMAKE_CXX_STANDARD 17)\n"
        "find_package(LLVM 14.0 REQUIRED CONFIG HINTS /usr/lib/llvm-14)\n"
        "find_package(relayout REQUIRED COMPONENTS c)\nadd_executable(host Main.cpp)\n"
        "target_include_directories(host PRIVATE ${LLVM_INCLUDE_DIRS})\n"
        "target_link_libraries(host PRIVATE LLVM relayout::c)\n"
    )
    (tmp_path / "Main.cpp").write_text("""
#include <cstdint>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/raw_ostream.h>
#include <relayout/relayout.h>
int main(int, char **argv) {
  relayout_option given[] = {{"source", argv[1]}, {"destination", argv[2]}, {"target", "sm_90"}};
  llvm::outs() << LLVM_VERSION_MAJOR << ' ' << __cplusplus << ' '
               << relayout_text(relayout_call("prove", given, 3), "verdict") << ' '
               << relayout_text(relayout_call("proof", nullptr, 0), "message");
}""")
    build(configure(f"-DCMAKE_PREFIX_PATH={prefix}"), tmp_path)
    assert run(tmp_path / "build/host", ROWS, COLUMNS).startswith("14 201703 proved unknown oper")


def test_fetch_content(configure, programs, tmp_path, tmp_path_factory):
    repository = tmp_path_factory.mktemp("remote") / "relayout"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email="]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Copy the working tree")

    shutil.copytree(ROOT / "examples/fetched", tmp_path, dirs_exist_ok=True)
    launcher = [sys.executable, "-S", ROOT / "tests/package/reuse_objects.py", programs.parent]
    options = [
        f"-DRELAYOUT_URL={repository.as_uri()}",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={';'.join(map(str, launcher))}",
    ]
    build(configure(*options, *WITHOUT_Z3_OR_MLIR), tmp_path)
    check_planner_alone(tmp_path / "build/cost")
    assert not list((tmp_path / "build").rglob("*-tests*"))


@pytest.mark.parametrize("page", ["c.md", "embedding.md", "mlir.md"])
def test_the_manual_quotes_code_that_is_tested(page):
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"([^\n]*)\n\n```(?:c|cpp|cmake|mlir)\n(.*?)```", text, re.DOTALL)
    assert blocks
    for lead, code in blocks:
        *_, path = re.findall(r"`(\w+/[\w/.-]+)`", lead)
        lines = [line.strip() for line in (ROOT / path).read_text().splitlines()]
        assert "\n".join(line.strip() for line in code.splitlines()) in "\n".join(lines), path
