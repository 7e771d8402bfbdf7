"""Packs the built package and an installed program into a wheel that needs only NumPy.

usage: make_wheel.py PACKAGE_FOLDER INSTALLED_PREFIX VERSION OUTPUT_FOLDER
"""

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

METADATA = """Metadata-Version: 2.1
Name: netwright
Version: {version}
Summary: View, edit and run neural-network graphs
Requires-Python: >=3.12
Requires-Dist: numpy>=1.26
Classifier: Typing :: Typed
"""

WHEEL = """Wheel-Version: 1.0
Generator: netwright
Root-Is-Purelib: false
Tag: cp312-abi3-linux_{machine}
"""

ENTRY_POINTS = """[console_scripts]
netwright = netwright.__main__:main
"""


def main() -> None:
    package, prefix, version, output = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.copytree(package, root / "netwright", ignore=shutil.ignore_patterns("_program", "__pycache__"))
        for part in ("bin", "lib/netwright"):
            shutil.copytree(prefix / part, root / "netwright" / "_program" / part, ignore_dangling_symlinks=True)
        # nanobind is compiled into the engine.
        licences = root / "netwright/_program/lib/netwright/share/licenses/nanobind"
        licences.mkdir(parents=True)
        for notice in Path(sys.prefix).glob("lib/python*/site-packages/nanobind-*.dist-info/**/LICENSE*"):
            shutil.copy(notice, licences)

        information = root / f"netwright-{version}.dist-info"
        information.mkdir()
        (information / "METADATA").write_text(METADATA.format(version=version))
        (information / "WHEEL").write_text(WHEEL.format(machine=platform.machine()))
        (information / "entry_points.txt").write_text(ENTRY_POINTS)
        subprocess.run([sys.executable, "-m", "wheel", "pack", root, "--dest-dir", output], check=True)


if __name__ == "__main__":
    main()
