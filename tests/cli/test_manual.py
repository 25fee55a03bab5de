"""Follows the manual's links, and runs the commands in its `sh` blocks, each page as one script.

A command that installs or builds is passed over, since that has been done. One that needs any
other program, such as a GPU's or a Triton's Python, ends its block: later ones may need its
output. A command with the comment `# refuted` must exit with status 1.
"""

import re
import shutil
import subprocess
from pathlib import PurePath

import pytest

from bench.gpu.cases import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SETS_UP = re.compile(r"(scripts/|git |cd |cmake |ninja |sudo |apt|export PATH=)")
OURS = {"relayout", "relayout-opt"}
HARMLESS = {"cat", "echo", "grep", "head", "printf", "nvcc", "ptxas"}


def commands(block):
    """Joins lines until the shell finds the command complete."""
    command = ""
    for line in block.splitlines(keepends=True):
        command += line
        complaint = subprocess.run(["bash", "-n"], input=command.encode(), capture_output=True)
        if not complaint.stderr and not line.endswith("\\\n"):
            yield command.strip()
            command = ""
    assert not command, "the block ends within a command"


def can_run(command):
    program = command.split()[0]
    is_installed = program in HARMLESS and shutil.which(program)
    return PurePath(program).name in OURS or is_installed or re.match(r"\w+=['\"$]", program)


def script_of(page):
    lines = []
    for block in re.findall(r"```(?:sh|bash)\n(.*?)```", page.read_text(), re.DOTALL):
        for command in commands(block):
            if not command or command.startswith("#") or SETS_UP.match(command):
                continue
            if not can_run(command):
                break
            if re.search(r"# refuted\b", command):
                command = f"status=0; {{ {command}\n}} || status=$?; test $status = 1"
            lines.append(command)
    return "\n".join(lines)


def sample_types(page):
    """A page may borrow the types of the page on the command line, if it says so."""
    if "`$SRC` and `$DST`" not in page.read_text():
        return ""
    lender = (ROOT / "docs" / "command-line.md").read_text()
    return "\n".join(re.findall(r"^(?:SRC|DST)=.*", lender, re.MULTILINE))


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links_of(page):
    """Each link within the project, as a path and an anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path)
    for path in re.findall(r"`(?:relayout/)?(\w+/[\w./-]+)`", prose_of(page)):
        folder = PurePath(path).parts[0]
        if (ROOT / folder).is_dir() and folder != "build" and not path.endswith("TARGET"):
            assert (ROOT / path).exists()


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {path for path, _ in links_of(readme)} == {readme}


def test_the_architecture_lists_every_strategy(relayout):
    (names,) = re.findall(r"--strategy NAME:\{(.*)\}", relayout("prove", "--help").stdout)
    page = (ROOT / "docs" / "architecture.md").read_text()
    assert [name for name in names.split(",") if f"| `{name}` |" not in page] == []


@every_page
def test_the_commands_run(shell, tmp_path, page):
    script = script_of(page)
    if page.name in ("README.md", "command-line.md", "explain.md", "layouts.md", "tma.md"):
        assert "relayout " in script
    if not script:
        pytest.skip("it has no command that needs only the build")
    shell(f"{sample_types(page)}\n{script}")
    for picture in (tmp_path / "docs").iterdir():
        assert picture.read_bytes() == (ROOT / "docs" / picture.name).read_bytes(), "redraw it"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is needed")
def test_the_tutorial_prints_what_it_shows(shell):
    page = ROOT / "docs" / "tutorial.md"
    printed = re.sub(r"/\S*/examples/", "examples/", shell(script_of(page)).decode())
    shown = "".join(re.findall(r"```text\n(.*?)```", page.read_text(), re.DOTALL))
    # The lines of the PTX are nvcc's choice.
    assert re.sub(r"line \d+", "", printed) == re.sub(r"line \d+", "", shown)
