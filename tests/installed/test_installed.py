"""What `cmake --install` and CPack give works elsewhere, and refers to nothing of the build."""

import os
import subprocess

import pytest
from support import BUILD, C_COMPILER, GA, ROOT, evoc_json


def run(*words, **keywords):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder):
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def unpack_deb(folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("evoc_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libzip" in depends
    assert "libicu" in depends
    run("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root" / "usr"


@pytest.fixture(scope="module", params=[install, unpack_deb])
def prefix(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("installed"))


def test_the_tools_find_their_library(prefix, tmp_path):
    example = prefix / "share" / "doc" / "evoc" / "examples" / "spring.evo"
    environment = {"PATH": f"{prefix}/bin", "HOME": str(tmp_path)}
    expected = evoc_json("run", GA.with_name("spring.evo"), "--target", "cpu")["state_hash"]
    assert expected in run("evoc", "run", example, cwd=tmp_path, env=environment)
    run("evoc", "compile", example, "-o", "a.evob", cwd=tmp_path, env=environment)
    assert expected in run("evo-run", "a.evob", cwd=tmp_path, env=environment)


def test_nothing_refers_to_the_checkout_and_the_runtime_has_no_llvm(prefix):
    for path in [*prefix.glob("bin/*"), *prefix.rglob("*.so")]:
        assert str(ROOT) not in run("readelf", "--dynamic", path)
        assert ("LLVM" in run("ldd", path)) == (path.name == "evoc")
    for path in prefix.rglob("*.cmake"):
        assert str(ROOT) not in path.read_text()
    symbols = run("nm", "-D", "--defined-only", next(prefix.rglob("libevoc.so"))).splitlines()
    assert all(line.split()[-1].lower().startswith("evoc_") for line in symbols)


def test_find_package(prefix, tmp_path):
    example = prefix / "share" / "doc" / "evoc" / "examples" / "embed"
    flags = "-std=c99 -Wall -Wextra -pedantic -Werror"
    environment = {**os.environ, "CC": C_COMPILER, "CFLAGS": flags}
    configure = ("cmake", "-GNinja", "-S", example, "-B", tmp_path)
    run(*configure, f"-DCMAKE_PREFIX_PATH={prefix}", env=environment)
    run("cmake", "--build", tmp_path)
    assert run("./tune", cwd=tmp_path) == "1.000 2.000 7.000\n"
