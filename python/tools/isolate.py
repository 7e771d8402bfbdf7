"""Copies the engine into the package, with private copies of the libraries that it links.

A Python process may also load onnx, torch or TensorFlow, each with its own protobuf, Abseil and C++ library. The
system's loader keeps one library of each name, and may bind a symbol to any library that has it. So the copies get
other names, and so does every symbol that they define.

usage: isolate.py ENGINE PACKAGE_FOLDER NM
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PATCHELF = Path(sys.executable).with_name("patchelf")
# Exceptions need the one unwinder that the C library also uses, which is in libgcc_s.
SYSTEM_LIBRARY = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s)\.so.*")
KEPT_SYMBOL = re.compile(r"PyInit_.*|_init|_fini|_end|_edata|__bss_start")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(engine: Path) -> dict[str, Path]:
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", output_of("ldd", engine), re.MULTILINE)
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.fullmatch(name)}


def symbols_of(library: Path, nm: str) -> set[str]:
    symbols = set()
    for line in output_of(nm, "--dynamic", "--defined-only", library).splitlines():
        _, kind, name = line.split()
        # Those of kind A name versions. One with a single @ is an old version, which new code never asks for.
        if kind != "A" and name.count("@") != 1 and not KEPT_SYMBOL.fullmatch(name):
            symbols.add(name.partition("@")[0])
    return symbols


def private_name(library: str) -> str:
    return library.replace(".so", "-netwright.so", 1)


def copy_isolated(source: Path, target: Path, symbol_map: Path, libraries: dict[str, Path], search_path: str) -> None:
    # A process that has the old file loaded would crash if that were written over.
    draft = target.with_name(target.name + ".new")
    shutil.copyfile(source, draft)
    output_of(PATCHELF, "--rename-dynamic-symbols", symbol_map, draft)
    needed = [name for name in output_of(PATCHELF, "--print-needed", draft).split() if name in libraries]
    renames = [word for name in needed for word in ("--replace-needed", name, private_name(name))]
    output_of(PATCHELF, *renames, "--set-soname", target.name, draft)
    output_of(PATCHELF, "--set-rpath", search_path, draft)
    draft.chmod(0o755)
    draft.replace(target)


def main() -> None:
    engine, package, nm = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    libraries = libraries_of(engine)
    folder = package / "_libraries"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    symbols = set().union(*(symbols_of(path, nm) for path in [engine, *libraries.values()]))
    with tempfile.TemporaryDirectory() as scratch:
        symbol_map = Path(scratch) / "symbols"
        symbol_map.write_text("".join(f"{name} {name}.netwright\n" for name in sorted(symbols)))
        for name, path in libraries.items():
            copy_isolated(path, folder / private_name(name), symbol_map, libraries, "$ORIGIN")
        copy_isolated(engine, package / engine.name, symbol_map, libraries, "$ORIGIN/_libraries")


if __name__ == "__main__":
    main()
