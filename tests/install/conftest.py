import os
import shutil

import pytest
from tools import BUILD, Package, cached, run


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The build, installed as a distribution does it and then moved, so no recorded path holds."""
    folder = tmp_path_factory.mktemp("package")
    run(cached("CMAKE_COMMAND"), "--install", BUILD, "--prefix", "/opt/emfit", DESTDIR=folder)
    (folder / "opt/emfit").rename(folder / "moved")
    (folder / "opt").rmdir()  # fails if anything was put outside the prefix
    yield Package(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture
def user(package, tmp_path, monkeypatch):
    """Works in an empty folder, with the settings that docs/install.md gives for a prefix."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(package.prefix / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(package.prefix))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(package.lib / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(package.lib), prepend=os.pathsep)
    return package
