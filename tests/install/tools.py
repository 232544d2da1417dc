"""What the tests of the installed package share. EMFIT_BUILD names a finished build."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EMFIT_BUILD", ROOT / "build")).resolve()
EXAMPLES = ROOT / "examples"
HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/emfit.h").read_text(), flags=re.DOTALL)
# Each function of the header, with the text of its parameters.
FUNCTIONS = dict(re.findall(r"^EMFIT_API [^(;]*?(\w+)\(([^;]*)\);", HEADER, re.MULTILINE))
VERSION = re.search(r'EMFIT_VERSION "(.+)"', HEADER)[1]


def cached(name):
    """A value from the build's CMake cache, or ""."""
    found = re.search(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def is_on(option):
    return cached(option).upper() in ("ON", "TRUE", "YES", "1")


def needs(option):
    return pytest.mark.skipif(not is_on(option), reason=f"built without {option}")


CC = cached("CMAKE_C_COMPILER")
FC = cached("CMAKE_Fortran_COMPILER")


class Package:
    def __init__(self, prefix):
        self.prefix = prefix
        self.lib = prefix / cached("CMAKE_INSTALL_LIBDIR")


def attempt(*command, **environment):
    return subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


def run(*command, **environment):
    """The standard output of a command that must succeed."""
    done = attempt(*command, **environment)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def flags_of(name, *options):
    return run("pkg-config", "--cflags", "--libs", *options, name).split()


def configure(source, *options):
    """Configures a project in ./build, with the compilers that built emfit."""
    compilers = {"CC": CC, "FC": FC, "CUDACXX": cached("CMAKE_CUDA_COMPILER")}
    found = {name: path for name, path in compilers.items() if Path(path).is_absolute()}
    return attempt(cached("CMAKE_COMMAND"), "-S", source, "-B", "build", *options, **found)


def build(source, *options):
    done = configure(source, *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return run(cached("CMAKE_COMMAND"), "--build", "build")


def check_prints(code, output):
    """Each comment `prints: LINE` in the code is a line of its output, in order."""
    lines = iter(line.strip() for line in output.splitlines())
    for promised in re.findall(r"(?:#|!|//|/\*) prints: (.*?)(?: \*/)?$", code, re.MULTILINE):
        assert promised.strip() in lines, f"{promised!r} is not in:\n{output}"
