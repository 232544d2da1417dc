"""What cmake --install puts in place."""

import re

from tools import BUILD, FUNCTIONS, ROOT, VERSION, attempt, run


def symbols(*arguments):
    listing = run("nm", "--defined-only", "--extern-only", *arguments)
    return re.findall(r"^[0-9a-f]+ (\w) (\S+)$", listing, re.MULTILINE)


def test_the_shared_library_exports_the_header_and_nothing_else(package):
    assert "emfit_fit" in FUNCTIONS
    assert {name for _, name in symbols("-D", package.lib / "libemfit.so")} == set(FUNCTIONS)


def test_the_static_library_takes_no_name_from_its_user(package):
    # Weak symbols give way, and the compilers' own names do not begin with a letter.
    names = [name for kind, name in symbols(package.lib / "libemfit.a") if kind not in "VWu"]
    assert set(FUNCTIONS) <= set(names)
    assert [name for name in names if "emfit" not in name and name[0].isalpha()] == []


def test_the_shared_library_is_versioned(package):
    soname = "libemfit.so." + VERSION.rpartition(".")[0]
    assert f"soname: [{soname}]" in run("readelf", "-d", package.lib / "libemfit.so", LC_ALL="C")
    assert (package.lib / soname).resolve().name == f"libemfit.so.{VERSION}"


def test_the_shared_library_finds_all_that_it_needs(package):
    done = attempt("ldd", "-r", package.lib / "libemfit.so")
    assert done.returncode == 0
    assert not re.search("not found|undefined", done.stdout + done.stderr)


def test_nothing_points_back_to_the_sources_or_the_prefix(package):
    texts = [
        path.read_text() for kind in ("pc", "cmake") for path in package.lib.rglob(f"*.{kind}")
    ]
    for program in (package.lib / "libemfit.so", package.prefix / "bin/emfit"):
        texts.append(run("readelf", "-d", program))
    # A staged copy of the BLAS lies among the sources.
    pattern = rf"{re.escape(str(BUILD))}|{re.escape(str(ROOT))}(?!/\.offline)|/opt/emfit"
    assert [text for text in texts if re.search(pattern, text)] == []


def test_nothing_loads_the_cxx_runtime_or_searches_the_current_folder(package):
    for program in (package.lib / "libemfit.so", package.prefix / "bin/emfit", BUILD / "emfit"):
        needs = run("readelf", "-d", program)
        assert "libstdc++" not in needs
        assert not re.search(r"path: \[(:|.*:[:\]])", needs)


def test_the_command_runs(package):
    assert run(package.prefix / "bin/emfit", "--version") == f"emfit {VERSION}\n"


def test_only_emfit_mpi_needs_mpi(package):
    for program in (package.lib / "libemfit.so", package.prefix / "bin/emfit"):
        assert "libmpi" not in run("readelf", "-d", program)
    if (BUILD / "emfit-mpi").exists():
        assert "libmpi" in run("readelf", "-d", package.prefix / "bin/emfit-mpi")


def test_the_man_page_has_all_of_the_help(user):
    page = user.prefix / "share/man/man1/emfit.1"
    done = attempt("groff", "-t", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", page)
    assert (done.returncode, done.stderr) == (0, "")
    shown = " ".join(done.stdout.split())

    overview = run("emfit", "--help")
    commands = re.findall(r"^  ([a-z]+)", overview.split("Commands:")[1].split("\n\n")[0], re.M)
    assert "fit" in commands
    for text in [overview.partition("\n")[2], *(run("emfit", "help", name) for name in commands)]:
        for line in text.splitlines():
            if not line.endswith(":") and not line.startswith(
                "emfit fits"
            ):  # these become headings
                assert " ".join(line.removeprefix("Usage:").split()) in shown
