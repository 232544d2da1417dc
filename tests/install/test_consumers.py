"""The examples, built against the installed package in each way that docs/install.md gives."""

import shutil
from pathlib import Path

import pytest
from tools import (
    BUILD,
    CC,
    EXAMPLES,
    FC,
    VERSION,
    attempt,
    build,
    check_prints,
    configure,
    flags_of,
    needs,
    run,
)

C, FORTRAN, CUDA = EXAMPLES / "c/fit.c", EXAMPLES / "fortran/fit.f90", EXAMPLES / "cuda/fit.cu"
pytestmark = pytest.mark.usefixtures("user")
with_fortran = needs("EMFIT_FORTRAN")


def check_program(program, source, *, is_shared):
    check_prints(source.read_text(), run(program))
    assert ("libemfit.so" in run("readelf", "-d", program)) == is_shared


def altered(source, old, new):
    """A copy of an example's project, with one change to its CMakeLists.txt."""
    lists = shutil.copytree(source.parent, Path("project")) / "CMakeLists.txt"
    assert old in lists.read_text()
    lists.write_text(lists.read_text().replace(old, new))
    return lists.parent


@pytest.mark.parametrize("source", [C, pytest.param(FORTRAN, marks=with_fortran)], ids=["c", "f90"])
def test_find_package(source, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    build(source.parent)
    check_program("build/fit", source, is_shared=True)


def test_find_package_static():
    build(altered(C, "emfit::emfit", "emfit::static"))
    check_program("build/fit", C, is_shared=False)


@with_fortran
def test_find_package_static_without_c():
    build(altered(FORTRAN, "emfit::fortran", "emfit::fortran_static"))
    check_program("build/fit", FORTRAN, is_shared=False)


@pytest.mark.parametrize(
    ("request_", "complaint"),
    [
        (f"{VERSION} REQUIRED)\nfind_package(emfit REQUIRED", None),
        ("99 REQUIRED", "compatible"),
        ("REQUIRED COMPONENTS Cobol", "built without Cobol"),
    ],
    ids=["twice", "version", "component"],
)
def test_find_package_checks_the_request(request_, complaint):
    done = configure(altered(C, "emfit REQUIRED", f"emfit {request_}"))
    assert (done.returncode != 0) == bool(complaint), done.stderr
    assert (complaint or "") in " ".join(done.stderr.split())


@pytest.mark.skipif(not (BUILD / "emfit-mpi").exists(), reason="built without MPI")
def test_the_mpi_example_builds():
    build(EXAMPLES / "mpi")
    assert "libmpi" in run("readelf", "-d", "build/study")


def test_pkg_config():
    assert run("pkg-config", "--modversion", "emfit") == f"{VERSION}\n"
    run(CC, "-std=c99", "-pedantic", "-Werror", C, *flags_of("emfit"))
    check_program("./a.out", C, is_shared=True)


def test_pkg_config_static():
    flags = [flag.replace("-lemfit", "-l:libemfit.a") for flag in flags_of("emfit", "--static")]
    run(CC, C, *flags)
    check_program("./a.out", C, is_shared=False)


def test_pkg_config_wholly_static():
    flags = flags_of("emfit", "--static")
    for name in {"-llapacke", "-lgomp", "-lomp"}.intersection(flags):
        if not Path(run(CC, f"-print-file-name=lib{name[2:]}.a").strip()).is_absolute():
            pytest.skip(f"this system has no static library for {name}")
    run(CC, "-static", C, *flags)
    check_program("./a.out", C, is_shared=False)


@with_fortran
def test_pkg_config_fortran():
    run(FC, FORTRAN, *flags_of("emfit-fortran"))
    check_program("./a.out", FORTRAN, is_shared=True)


@needs("EMFIT_CUDA")
def test_nvcc_builds_the_cuda_example():
    build(CUDA.parent)
    if "cuda:0" in run("emfit", "info"):
        check_program("build/fit", CUDA, is_shared=True)
    else:
        done = attempt("build/fit")
        assert (done.returncode, done.stderr[:6]) == (1, "CUDA: ")
