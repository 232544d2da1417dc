"""The sources, inside another project and on a machine that lacks packages."""

import json
import re
from pathlib import Path

import pytest
from tools import EXAMPLES, ROOT, build, cached, check_prints, configure, is_on, run

PARENT = """
cmake_minimum_required(VERSION 3.20)
project(parent {languages})
set(CMAKE_C_STANDARD 99)
add_executable(emfit {examples}/c/fit.c) # emfit's command must not claim this name
add_subdirectory({root} library)
target_link_libraries(emfit PRIVATE emfit::static)
if(TARGET emfit::fortran)
  add_executable(fit_fortran {examples}/fortran/fit.f90)
  target_link_libraries(fit_fortran PRIVATE emfit::fortran)
endif()
"""
# Where the main build found them.
FOUND = [
    f"-D{name}={cached(name)}"
    for library in ("EMFIT_CBLAS", "EMFIT_LAPACKE")
    for name in (library, f"{library}_HEADERS")
]


@pytest.fixture
def parent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    languages = "C Fortran" if is_on("EMFIT_FORTRAN") else "C"
    Path("CMakeLists.txt").write_text(
        PARENT.format(languages=languages, examples=EXAMPLES, root=ROOT)
    )
    return tmp_path


def test_add_subdirectory_builds_and_runs(parent):
    # Unoptimised, the kernels compile in a few seconds. Fast-math must not reach them.
    flags = ["-DCMAKE_BUILD_TYPE=Plain", "-DCMAKE_C_FLAGS=-ffast-math"]
    build(parent, *FOUND, *flags, "-DEMFIT_CUDA=OFF", "-DEMFIT_INSTRUCTION_SETS=baseline")
    check_prints((EXAMPLES / "c/fit.c").read_text(), run("build/emfit"))
    if is_on("EMFIT_FORTRAN"):
        check_prints((EXAMPLES / "fortran/fit.f90").read_text(), run("build/fit_fortran"))

    assert not Path("build/compile_commands.json").exists()
    run(cached("CMAKE_COMMAND"), "--install", "build", "--prefix", "installed")
    assert not Path("installed").exists()


def test_add_subdirectory_keeps_each_side_s_settings(parent):
    flags = ["-DCMAKE_C_FLAGS=-ffast-math", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    done = configure(parent, *FOUND, *flags, f"-DEMFIT_CUDA={cached('EMFIT_CUDA')}")
    assert done.returncode == 0, done.stderr
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("build/CMakeCache.txt").read_text()

    entries = json.loads(Path("build/compile_commands.json").read_text())
    commands = {
        Path(entry["file"]).relative_to(ROOT).as_posix(): entry["command"]
        for entry in entries
        if entry["file"].startswith(f"{ROOT}/")
    }
    own = re.findall(r" (-\S+)", commands["examples/c/fit.c"])
    assert set(own) == {f"-I{ROOT}/include", "-ffast-math", "-std=gnu99", "-o", "-c"}
    assert re.search("-ffast-math.* -O3.* -fno-fast-math", commands["kernels/cpu/entry.c"])
    if is_on("EMFIT_CUDA"):
        assert "compute_80" in commands["kernels/cuda/entry.cu"]
        assert "compute_7" not in commands["kernels/cuda/entry.cu"]


def test_all_that_is_missing_is_named_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hide = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    hide += ["-DCMAKE_CXX_COMPILER=NOTFOUND"]
    done = configure(ROOT, *hide, "-DEMFIT_CUDA=OFF", "-DEMFIT_FORTRAN=OFF")
    assert done.returncode != 0
    assert done.stderr.count("CMake Error") == 1, done.stderr
    packages = "libblis-serial-dev liblapacke-dev g++ libjansson-dev"
    packages += " zlib1g-dev libxxhash-dev"
    assert f"apt-get install {packages}\n" in done.stderr

    # As after installing them, in the same build folder.
    done = configure(ROOT, "-UCMAKE_FIND_ROOT_PATH*", *FOUND)
    assert done.returncode == 0, done.stderr
