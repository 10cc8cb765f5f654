"""Builds manylinux wheels of pyevoc, with LLVM and MLIR linked in, into build/wheel/dist."""

import argparse
import asyncio
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import notices
import rattler

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build/wheel"
TOOLCHAIN = WORK / "toolchain"
ICU = WORK / "icu"
PLATFORM = "manylinux_2_27_x86_64"
# nanobind can keep to the stable ABI from the last of these on, so its wheel serves all later ones.
PYTHONS = ["3.10", "3.11", "3.12"]
MOST_BYTES = 100_000_000


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, env=os.environ | variables)


def install_from_conda_forge(
    folder: Path, specs: list[str], without: str | None = None, alone: str | None = None
) -> None:
    """The package `without` is kept out, and `alone` comes without what it depends on."""

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            virtual_packages=rattler.VirtualPackage.detect(),
            constraints=[f"{without}<0a0"] if without else [],
        )
        if alone:
            channels = await rattler.Gateway().query(
                ["conda-forge"], ["linux-64"], [alone], recursive=False
            )
            records.append(max(record for channel in channels for record in channel))
        await rattler.install(records, folder, cache_dir=WORK / "packages", show_progress=False)

    stamp, wanted = folder / "specs.txt", str((specs, without, alone))
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {folder.relative_to(ROOT)}", flush=True)
        asyncio.run(install())
        stamp.write_text(wanted)


def install_toolchain() -> None:
    lines = (HERE / "toolchain.txt").read_text().splitlines()
    specs = [line for line in lines if line and not line.startswith("#")]
    llvm = next(spec for spec in specs if spec.startswith("llvmdev="))
    # Of MLIR the build takes the headers and archives, and needs no shared library.
    mlir = llvm.replace("llvmdev", "mlir")
    install_from_conda_forge(TOOLCHAIN, specs, without="icu", alone=mlir)
    # ICU 73 needs a newer libstdc++ than the platform promises. LLVM's packages refuse to share a
    # folder with this older one.
    install_from_conda_forge(ICU, ["icu=70.1"])


def install_python(version: str) -> Path:
    folder = WORK / f"python{version}"
    install_from_conda_forge(folder, [f"python={version}", "pip"])
    python = folder / "bin/python"
    run(
        *(python, "-m", "pip", "install", "--quiet", "--root-user-action=ignore"),
        *("--constraint", HERE / "requirements.txt", "nanobind", "scikit-build-core"),
    )
    return python


def compile_wheel(version: str, jobs: int, folder: Path) -> Path:
    """All versions share one build folder, so only the first compiles more than the module."""
    options = {
        "CMAKE_C_COMPILER": TOOLCHAIN / "bin/clang",
        "CMAKE_CXX_COMPILER": TOOLCHAIN / "bin/clang++",
        "CMAKE_LINKER_TYPE": "LLD",
        "CMAKE_PREFIX_PATH": TOOLCHAIN,
        "CMAKE_SYSROOT": TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot",
        "EVOC_ENABLE_MPI": "OFF",
        "EVOC_PORTABLE": "ON",
        "ICU_ROOT": ICU,
    }
    settings = {f"cmake.define.{name}": value for name, value in options.items()}
    settings["build-dir"] = WORK / "cmake"
    settings["build.targets"] = "evoc;evo-run;EvocPython"
    if version == PYTHONS[-1]:
        settings["wheel.py-api"] = "cp" + version.replace(".", "")
    run(
        *(install_python(version), "-m", "pip", "wheel", ROOT, "--wheel-dir", folder),
        *("--verbose", "--no-deps", "--no-build-isolation"),
        *(f"--config-settings={name}={value}" for name, value in settings.items()),
        PATH=f"{TOOLCHAIN}/bin:{os.environ['PATH']}",
        CMAKE_BUILD_PARALLEL_LEVEL=str(jobs),
    )
    return next(folder.glob("*.whl"))


def empty_icu_data() -> None:
    library = (ICU / "lib/libicudata.so").resolve()
    # It is a hard link into the cache of packages.
    library.unlink(missing_ok=True)
    run(
        *(TOOLCHAIN / "bin/clang", HERE / "EmptyIcuData.c", f"-I{ICU}/include", "-o", library),
        *("-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", f"-Wl,-soname,{library.stem}"),
    )


def cuda_toolkit() -> Path | None:
    """The one that the build has used."""
    cache = (WORK / "cmake/CMakeCache.txt").read_text()
    ptxas = re.search(r"^EVOC_PTXAS:FILEPATH=(.*)$", cache, re.M)
    return Path(ptxas[1]).parents[1] if ptxas else None


def add_notices(wheel: Path, folder: Path) -> Path:
    text = notices.gather(TOOLCHAIN, ICU, WORK / "packages", cuda_toolkit())
    run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", folder)
    (info,) = folder.glob("*/*.dist-info")
    for library in info.parent.glob("pyevoc.libs/*"):
        if library.name.split("-")[0] not in notices.SHARED_LIBRARIES:
            sys.exit(f"error: the wheel holds {library.name}, which tools/wheel/notices.py lacks")
    (info / "licenses").mkdir(exist_ok=True)
    (info / "licenses/THIRD-PARTY-NOTICES.txt").write_text(text)
    run(sys.executable, "-m", "wheel", "pack", info.parent, "--dest-dir", folder)
    return next(folder.glob("*.whl"))


def repair(wheel: Path, folder: Path) -> Path:
    """Copies ICU and libzip in. It fails if anything needs more of a system than PLATFORM has."""
    run(
        *(sys.executable, "-m", "auditwheel", "repair", wheel, "--wheel-dir", folder),
        *("--plat", PLATFORM, "--only-plat"),
        PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        AUDITWHEEL_LD_LIBRARY_PATH=f"{ICU}/lib:{TOOLCHAIN}/lib",
    )
    return next(folder.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev wheel", description=__doc__)
    parser.add_argument("--python", nargs="+", choices=PYTHONS, default=PYTHONS)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if platform.machine() != "x86_64":
        sys.exit(f"error: the wheels are built on x86_64, and this is {platform.machine()}")

    install_toolchain()
    empty_icu_data()
    dist = WORK / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    dist.mkdir()
    for version in arguments.python:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            wheel = compile_wheel(version, arguments.jobs, Path(folder, "compiled"))
            wheel = repair(wheel, Path(folder, "repaired"))
            wheel = add_notices(wheel, Path(folder, "complete"))
            if wheel.stat().st_size > MOST_BYTES:
                sys.exit(f"error: {wheel.name} is larger than the 100 MB that PyPI takes")
            shutil.move(wheel, dist)
    for wheel in sorted(dist.iterdir()):
        print(f"{wheel.relative_to(ROOT)}: {wheel.stat().st_size / 1e6:.1f} MB")
    if not cuda_toolkit():
        print("The CUDA toolkit was not found, so they cannot run on a GPU.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
