"""Each way of installing with pip, from a copy of the working tree into a fresh environment.

Nothing is downloaded: the environment borrows this one's packages. The builds are not optimised,
and ccache lets them share one compilation.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

import emfit

ROOT = Path(__file__).resolve().parents[2]
PIP_FLAGS = [
    *("--no-index", "--no-build-isolation", "--check-build-dependencies", "--no-cache-dir"),
    *("-Cbuild-dir=build", "-Ccmake.build-type=None"),
    "-Ccmake.define.EMFIT_INSTRUCTION_SETS=baseline",
]
USE = """
import emfit
fits = emfit.fit("gamma", emfit.simulate("gamma", "shape=2 scale=3", samples=5000, replicates=2))
print(emfit.__file__, *fits.params["shape"].round())
"""


def without_nvcc(programs, room):
    if not (programs / "nvcc").exists():
        return str(programs)
    links = Path(tempfile.mkdtemp(dir=room))
    for program in programs.iterdir():
        if program.name != "nvcc":
            (links / program.name).symlink_to(program)
    return str(links)


def quick_cuda():
    """Variables for a build with the machine's CUDA Toolkit, if it has one."""
    if not shutil.which("nvcc"):
        return {}
    is_recent = "--Ofast-compile" in subprocess.check_output(["nvcc", "--help"], text=True)
    flags = "--Ofast-compile=max" if is_recent else "-G"
    return {"PATH": os.environ["PATH"], "CUDAARCHS": "80-virtual", "CUDAFLAGS": flags}


class Site:
    """A folder outside the checkout, with an environment and a machine that has no nvcc."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "environment" / "bin"
        (folder / "temporary").mkdir()
        path = [without_nvcc(Path(each), folder) for each in os.get_exec_path()]
        self.variables = {
            "PATH": os.pathsep.join(path),
            "HOME": str(folder),
            "TMPDIR": str(folder / "temporary"),
            "CFLAGS": "-O0",
            "CXXFLAGS": "-O0",
            "CCACHE_BASEDIR": str(folder),
            "CCACHE_NOHASHDIR": "1",
        }
        if shutil.which("ccache"):
            for language in ("C", "CXX"):
                self.variables[f"CMAKE_{language}_COMPILER_LAUNCHER"] = "ccache"
        self.run(sys.executable, "-m", "venv", "--without-pip", "environment")
        packages = next(folder.glob("environment/lib/*/site-packages"))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def attempt(self, *command, cwd=None, **variables):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(
            command, cwd=cwd or self.folder, env=self.variables | variables, **output
        )

    def run(self, *command, **settings):
        done = self.attempt(*command, **settings)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def pip(self, *arguments, **variables):
        return self.run(self.bin / "python", "-m", "pip", *arguments, **variables)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("pip"))


@pytest.fixture
def site(shared_site):
    """With the working tree as a repository, `source`."""
    listing = ["git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    done = subprocess.run(listing, capture_output=True, text=True)
    if done.returncode:
        pytest.skip("this is not a git checkout")
    source = shared_site.folder / "source"
    for name in filter(lambda name: (ROOT / name).is_file(), done.stdout.split("\0")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "The working tree"]):
        shared_site.run("git", *step, cwd=source)
    yield shared_site
    shutil.rmtree(source, ignore_errors=True)


def check_and_uninstall(site, has_cuda=False):
    shutil.rmtree(site.folder / "source")
    location, *shapes = site.run(site.bin / "python", "-c", USE).split()
    assert Path(location).is_relative_to(site.folder / "environment")
    assert shapes == ["2.0", "2.0"]

    (site.folder / "data.csv").write_text("weeks\n1\n2\n4\n7\n")
    site.run(site.bin / "emfit", "fit", "gamma", "data.csv", "-o", "fit.csv")
    assert "converged" in (site.folder / "fit.csv").read_text()
    assert ("no CUDA support" not in site.run(site.bin / "emfit", "info")) == has_cuda
    assert site.run(site.bin / "emfit-plot", "fit.csv", "-o", "fit.png") == ""
    assert (site.folder / "fit.png").read_bytes().startswith(b"\x89PNG")
    (site.folder / "fit.png").unlink()

    site.pip("uninstall", "--yes", "emfit")
    assert not list(site.bin.glob("emfit*"))


def test_a_wheel_built_with_the_toolkit_runs_without_it(site):
    cuda = quick_cuda()
    site.pip("wheel", "--no-deps", "--wheel-dir=wheels", *PIP_FLAGS, "./source", **cuda)
    (wheel,) = site.folder.glob(f"wheels/emfit-{emfit.__version__}-cp311-abi3-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"emfit/py.typed", "emfit/_native.pyi"} <= set(names)
    assert not [name for name in names if name.endswith((".a", ".h", ".c", ".pyc"))]
    site.pip("install", "--no-index", f"{wheel}[plot,sklearn]")
    check_and_uninstall(site, has_cuda=bool(cuda))


def test_the_sdist(site):
    make = f"import scikit_build_core.build as backend; backend.build_sdist({str(site.folder)!r})"
    site.run(site.bin / "python", "-c", make, cwd=site.folder / "source")
    site.pip("install", *PIP_FLAGS, f"emfit-{emfit.__version__}.tar.gz")
    check_and_uninstall(site)


def test_a_git_url(site):
    site.pip("install", *PIP_FLAGS, f"git+{(site.folder / 'source').as_uri()}")
    check_and_uninstall(site)


def test_one_message_names_all_that_is_missing(site):
    hidden = [f"CMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE")]
    hidden += [f"CMAKE_FIND_ROOT_PATH={site.folder}", "CMAKE_CXX_COMPILER=NOTFOUND"]
    flags = [*PIP_FLAGS, *(f"-Ccmake.define.{setting}" for setting in hidden)]
    done = site.attempt(site.bin / "python", "-m", "pip", "install", *flags, "./source")
    assert done.returncode != 0
    assert done.stdout.count("CMake Error") == 1
    (advice,) = (line for line in done.stdout.splitlines() if "apt-get install" in line)
    needed = ["g++", "libblis-serial-dev", "liblapacke-dev", "libjansson-dev"]
    assert set(needed) <= set(advice.split())
