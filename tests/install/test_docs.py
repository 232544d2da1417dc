"""Runs the code in the README and docs/. docs/testing.md gives the rules."""

import os
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
import sample_files
from tools import BUILD, CC, EXAMPLES, FC, ROOT, check_prints, flags_of, is_on, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REASONS = ("install", "benchmark", "gpu", "excerpt")
CODE = ("sh", "python", "c", "fortran", "cmake")
SANITIZE = os.environ.get("EMFIT_SANITIZE_FLAGS", "").split()


@dataclass
class Block:
    place: str
    language: str
    marks: list[str]
    code: str


def blocks_of(name, text):
    fences = r"^( *)(```+|~~~+)([^`\n]*)\n(.*?)^\1\2$"
    blocks = []
    for found in re.finditer(fences, text, re.MULTILINE | re.DOTALL):
        language, *marks = found[3].split() or [""]
        line = text.count("\n", 0, found.start()) + 1
        block = Block(f"{name}:{line}", language, marks, textwrap.dedent(found[4]))
        assert language in (*CODE, "text"), f"{block.place}: the language must be text or in {CODE}"
        known = [[], *([f"skip={reason}"] for reason in REASONS)]
        assert marks in known, f"{block.place}: the mark must be skip= and one of {REASONS}"
        blocks.append(block)
    return blocks


class Reader:
    """Follows one page, in the current folder."""

    def __init__(self, capsys):
        self.capsys = capsys
        self.names = {"__name__": "__main__"}
        self.shell_state = Path(".shell_state").resolve()
        self.shell_state.touch()

    def sh(self, block):
        script = f'source "$0"; set -a\n{block.code}\n{{ declare -f; export -p; }} >"$0"'
        return run("bash", "-euo", "pipefail", "-c", script, self.shell_state)

    def python(self, block):
        self.capsys.readouterr()
        exec(compile(block.code, block.place, "exec"), self.names)
        return self.capsys.readouterr().out

    def c(self, block):
        return self.program(block, CC, "main.c", "emfit")

    def fortran(self, block):
        return self.program(block, FC, "main.f90", "emfit-fortran")

    def cmake(self, block):
        Path("CMakeLists.txt").write_text(block.code)
        return ""

    def program(self, block, compiler, source, library):
        Path(source).write_text(block.code)
        run(compiler, "-Wall", "-Wextra", "-Werror", *SANITIZE, source, *flags_of(library), "-lm")
        return run("./a.out")

    def follow(self, blocks):
        for block in blocks:
            print(block.place)  # shown if the block fails
            check_prints(block.code, getattr(self, block.language)(block))


@pytest.fixture
def reader(user, capsys, monkeypatch):
    """The folder looks like a built checkout, with the sample files in it."""
    sample_files.write_all()
    Path("examples").symlink_to(EXAMPLES)
    Path("build").mkdir()
    Path("build/emfit").symlink_to(user.prefix / "bin/emfit")
    Path(".bin").mkdir()
    plot = Path(".bin/emfit-plot")  # which pip would write
    plot.write_text(f"#!{sys.executable}\nfrom emfit._plot_command import main\nexit(main())\n")
    plot.chmod(0o755)
    for folder in (Path(sys.executable).parent, plot.parent.resolve(), user.prefix / "bin"):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.syspath_prepend(BUILD / "python")
    return Reader(capsys)


def lacking_for(blocks):
    """The part of emfit that a page needs and this build left out, if any."""
    for block in blocks:
        if block.language == "python" or "emfit-plot" in block.code:
            part = "EMFIT_PYTHON"
        elif block.language == "fortran" or "fortran" in block.code:
            part = "EMFIT_FORTRAN"
        else:
            continue
        if not is_on(part):
            return part
    return None


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, reader, capsys):
    blocks = blocks_of(page.relative_to(ROOT), page.read_text())
    with capsys.disabled():
        for block in blocks:
            if block.marks:
                print(f"\nnot run: {block.place} {block.marks[0]}", end=" ")
    languages = ("c", "fortran") if SANITIZE else CODE
    blocks = [block for block in blocks if block.language in languages and not block.marks]
    if part := lacking_for(blocks):
        pytest.skip(f"built without {part}")
    reader.follow(blocks)


def test_blocks_share_their_names(reader):
    shell = "```sh\nx=1; f() { echo $x; }\n```\n```sh\nf  # prints: 1\n```\n"
    python = "```python\nx = 2\n```\n```python\nprint(x)  # prints: 2\n```\n"
    blocks = blocks_of("page", shell + python)
    assert len(blocks) == 4
    reader.follow(blocks)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nfalse\ntrue\n```",
        "```sh\nfalse | cat\n```",
        "```sh\necho 1  # prints: 2\n```",
        "- A list:\n\n  ```python\n  print(1)  # prints: 2\n  ```",
        "```c\nint main(void) { return 1; }\n```",
        "```\ntrue\n```",
        "```bash\ntrue\n```",
        "```sh skip=slow\ntrue\n```",
    ],
)
def test_a_wrong_page_fails(text, reader):
    with pytest.raises(AssertionError):
        reader.follow(blocks_of("page", text))
