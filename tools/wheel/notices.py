"""Gathers the notices of others' code in a wheel, from the packages that it was built with."""

import json
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

# The package of conda-forge that each shared library in the wheel comes from.
SHARED_LIBRARIES = {
    "libbz2": "bzip2",
    "libcrypto": "openssl",
    "libicudata": "icu",
    "libicuuc": "icu",
    "libzip": "libzip",
}
LINKED_IN = [
    "cli11",
    "cpp-expected",
    "fmt",
    "llvmdev",
    "mlir",
    "nlohmann_json",
    "xxhash",
    "zlib",
    "zstd-static",
]


@dataclass
class Notice:
    title: str
    text: str


def notice_in_header(header: Path) -> str:
    comments = re.findall(r"/\*.*?\*/", header.read_text(), re.S)
    found: str = next(comment for comment in comments if "Copyright" in comment)
    return found


def copyright_lines(folder: Path) -> str:
    lines = set()
    for header in folder.rglob("*"):
        if header.is_file():
            lines.update(re.findall(r"Copyright(?:Text:| \(c\) )[^\n]*", header.read_text()))
    return "\n".join(sorted({line.removeprefix("CopyrightText:").strip() for line in lines}))


def package_notices(environments: list[Path], cache: Path) -> list[Notice]:
    records = [path for folder in environments for path in folder.glob("conda-meta/*.json")]
    installed = {json.loads(path.read_text())["name"]: path.stem for path in records}
    notices = []
    for name in sorted({*LINKED_IN, *SHARED_LIBRARIES.values()}):
        package = cache / installed[name]
        files = sorted(path for path in package.glob("info/licenses/**/*") if path.is_file())
        if not files:
            raise SystemExit(f"error: {package} holds no licence")
        title = " ".join(installed[name].rsplit("-", 2)[:2])
        notices.append(Notice(title, "\n".join(path.read_text() for path in files)))
    return notices


def notices_of_parts(toolchain: Path) -> list[Notice]:
    """For code that comes inside another package, and that its licence file leaves out."""
    support = toolchain / "include/llvm/Support"
    exception = toolchain / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
    return [
        Notice("ConvertUTF, in LLVM", notice_in_header(support / "ConvertUTF.h")),
        Notice("xxHash, in LLVM", notice_in_header(support / "xxhash.h")),
        Notice("regex, in LLVM", Path(__file__).with_name("regex-notice.txt").read_text()),
        Notice("The authors of nlohmann_json", copyright_lines(toolchain / "include/nlohmann")),
        Notice("libstdc++, and GCC's start-up code", exception.read_text()),
    ]


def nanobind_notices() -> list[Notice]:
    nanobind = metadata.distribution("nanobind")
    files = {file.name: Path(file.locate()) for file in nanobind.files or []}
    return [
        Notice(f"nanobind {nanobind.version}", files["LICENSE"].read_text()),
        Notice("robin-map, in nanobind", notice_in_header(files["robin_map.h"])),
    ]


def cuda_notices(toolkit: Path) -> list[Notice]:
    """The runtime's own kernels are built with CUB. Nothing uses libdevice or CUDA's libraries."""
    include = toolkit / "include"
    if (include / "cccl").exists():
        include /= "cccl"
    return [
        Notice("CUB", notice_in_header(include / "cub/block/block_scan.cuh")),
        Notice(
            "Thrust and libcu++, which CUB uses",
            "Copyright NVIDIA Corporation and affiliates. Thrust is under the Apache License 2.0,\n"
            "and libcu++ under the same with LLVM's exceptions. The text is above, under llvmdev.",
        ),
    ]


def gather(toolchain: Path, icu: Path, cache: Path, cuda_toolkit: Path | None) -> str:
    notices = package_notices([toolchain, icu], cache)
    notices += notices_of_parts(toolchain) + nanobind_notices()
    if cuda_toolkit:
        notices += cuda_notices(cuda_toolkit)
    rule = "=" * 79
    parts = [f"{rule}\n{notice.title}\n{rule}\n\n{notice.text.strip()}\n" for notice in notices]
    return "\n".join(["This wheel holds code from the following projects.\n", *parts])
