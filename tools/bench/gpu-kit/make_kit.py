#!/usr/bin/env python3
"""Makes a folder that checks and times the CUDA target on a machine with no LLVM and no network."""

import argparse
import dataclasses
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from cases import CASES, Case
from checks import WHOLE_RUNS, ends_of_runs, whole_run_command
from kit import MANIFEST, Kit

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
MAX_KIT_MIB = 40
# What the kit needs of this folder.
SCRIPTS = ["run.py", "cases.py", "kit.py", "checks.py", "timing.py", "peer_process.py", "report.py"]
# Every machine has the C library, and its parts work only with that machine's own loader.
C_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|libutil|libresolv)\.so")


class KitError(Exception):
    """Why no kit could be made, in words for the user."""


def call(command: list[str]) -> str:
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    except OSError as error:
        raise KitError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise KitError(f"{' '.join(command)} failed:\n{done.stderr.strip()}")
    return done.stdout


def start_folder(out: Path) -> None:
    if out.exists():
        if not out.is_dir() or (any(out.iterdir()) and not (out / MANIFEST).exists()):
            raise KitError(f"{out} exists and is not a kit: choose another folder")
        shutil.rmtree(out)
    for folder in ("bin", "lib", "bundles", "expected"):
        (out / folder).mkdir(parents=True)
    # Marks the folder as a kit even if this run fails, so that the next may replace it.
    (out / MANIFEST).write_text("[]\n")


def write_empty_icu_data(library: Path) -> None:
    """Stands in for ICU's 30 MiB of locales and code pages, which no form of Unicode needs."""
    source = library.with_suffix(".c")
    source.write_text(f"const char icudt{library.suffix[1:]}_dat[64] = {{0}};\n")
    call(["cc", "-shared", "-o", str(library), str(source)])
    source.unlink()


def copy_programs(evo_run: Path, kit: Kit) -> None:
    for name, path in re.findall(r"(\S+) => (/.*) \(0x", call(["ldd", str(evo_run)])):
        if name.startswith("libicudata"):
            write_empty_icu_data(kit.folder / "lib" / name)
        elif not C_LIBRARY.match(name):
            shutil.copy(path, kit.folder / "lib" / name)
    shutil.copy(evo_run, kit.evo_run)
    for script in SCRIPTS:
        shutil.copy(HERE / script, kit.folder)
    shutil.copytree(HERE / "peers", kit.folder / "peers", ignore=shutil.ignore_patterns("__py*"))


def add_case(evoc: Path, kit: Kit, case: Case) -> None:
    defines = [word for name, value in case.defines.items() for word in ("-D", f"{name}={value}")]
    options = [*defines, f"-O{case.level}", "-o", str(kit.bundle(case))]
    if case.memory_limit:
        options += ["--memory-limit", case.memory_limit]
    if any(schedule.startswith("rows=") for schedule in case.schedules):
        # Any one of the ways brings the code of all.
        options += ["--cuda-schedule", "rows=warp"]
    call([str(evoc), "compile", case.source, "--precision", case.precision, *options])
    if case.extern:
        call(["cc", "-shared", "-fPIC", "-Iinclude", case.extern, "-o", str(kit.extern(case))])
    for seed in case.seeds:
        stem = kit.expected(case, seed)
        outputs = ["--record", f"{stem}.jsonl", "--trace", f"{stem}.csv"]
        summary = call(kit.command(case, "cpu", case.generations, seed) + outputs)
        Path(f"{stem}.hash").write_text(json.loads(summary)["state_hash"])
    for way in case.ways:
        if way in WHOLE_RUNS:
            ends = ends_of_runs(call(whole_run_command(kit, case, way, "cpu")))
            Path(f"{kit.expected(case, case.seeds[0])}.{way}").write_text("\n".join(ends))


def make_kit(binaries: Path, out: Path, cases: list[Case]) -> float:
    """Returns the kit's size in MiB."""
    start_folder(out)
    kit = Kit(out)
    copy_programs(binaries / "evo-run", kit)
    for case in cases:
        print(f"gpu-kit: {case.name}", file=sys.stderr)
        add_case(binaries / "evoc", kit, case)
    size_mib = sum(path.stat().st_size for path in out.rglob("*") if path.is_file()) / 2**20
    if size_mib >= MAX_KIT_MIB:
        raise KitError(f"the kit takes {size_mib:.1f} MiB, and must stay under {MAX_KIT_MIB}")
    (out / MANIFEST).write_text(json.dumps([dataclasses.asdict(case) for case in cases], indent=1))
    return size_mib


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with evoc and evo-run")
    parser.add_argument("--out", type=Path, required=True, help="replaces an earlier kit there")
    parser.add_argument("--small", action="store_true", help="only cases that the emulator runs")
    options = parser.parse_args()
    cases = [case for case in CASES if case.small or not options.small]
    try:
        size_mib = make_kit(options.bin.resolve(), options.out.resolve(), cases)
    except KitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"{options.out}: {len(cases)} cases, {size_mib:.1f} MiB.")
    print("Copy it to a machine with a GPU, and there see: python3 run.py --help")
    return 0


if __name__ == "__main__":
    sys.exit(main())
