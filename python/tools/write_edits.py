"""Writes a method for each edit of the catalogue, with its documentation, and the type stub of those.

usage: write_edits.py PACKAGE_FOLDER
"""

import importlib
import sys
import textwrap
import types
from pathlib import Path
from typing import Any

HEADER = '''"""Generated from the catalogue of edits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from netwright import arguments

if TYPE_CHECKING:
    from netwright.model import Model


class Edits:
    """Each of these returns a new version of the model, or raises netwright.Error."""

    def _edit(self, step: dict[str, Any], verify: bool | arguments.Inputs, draft: bool) -> Model:
'''

COMMON_HELP = [
    "verify: False skips running the two models. Inputs, as for `run`, are used in place of generated ones.",
    "draft: Takes the result as it is, even with new problems, for later edits to complete.",
]


def annotation_of(parameter: dict[str, Any]) -> str:
    kind: str = parameter["type"]
    if kind == "str" and parameter["choices"]:
        return f"Literal{parameter['choices']}"
    return kind if kind.islower() else f"arguments.{kind}"


def signature_of(edit: dict[str, Any]) -> list[str]:
    required = [f"{one['keyword']}: {annotation_of(one)}" for one in edit["parameters"] if one["required"]]
    optional = [
        f"{one['keyword']}: {annotation_of(one)} | None = None" for one in edit["parameters"] if not one["required"]
    ]
    return ["self", *required, *optional, "*", "verify: bool | arguments.Inputs = True", "draft: bool = False"]


def help_of(parameter: dict[str, Any]) -> str:
    choices = f" One of: {', '.join(parameter['choices'])}." if parameter["choices"] else ""
    objects = {
        "Data": " An array will do.",
        "ModelLike": " A Model will do.",
        "Models": " Each is a path or a Model.",
        "Samples": " A list of inputs, as for `run`, will do.",
        "Target": " A dict will do.",
        "NodeSpecs": " Each is a dict, such as {'op': 'Elu', 'inputs': ['x'], 'outputs': ['y'], 'attributes': {}}.",
        "Attributes": " A dict, such as {'alpha': 0.5}.",
    }
    return f"{parameter['keyword']}: {parameter['help']}.{choices}{objects.get(parameter['type'], '')}"


def docstring_of(edit: dict[str, Any]) -> str:
    lines = [textwrap.fill(edit["summary"], 108), "", "Args:"]
    for entry in [*map(help_of, edit["parameters"]), *COMMON_HELP]:
        lines.append(textwrap.fill(entry, 108, initial_indent=" " * 4, subsequent_indent=" " * 8))
    escaped = "\n".join(lines).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return textwrap.indent(f'"""{escaped}\n"""', " " * 8)


def method_of(edit: dict[str, Any], is_stub: bool) -> str:
    parameters = "".join(f"        {parameter},\n" for parameter in signature_of(edit))
    members = "".join(f", {one['name']!r}: {one['keyword']}" for one in edit["parameters"])
    body = "" if is_stub else f"        return self._edit({{'edit': {edit['id']!r}{members}}}, verify, draft)\n"
    return f"\n    def {edit['id']}(\n{parameters}    ) -> Model:\n{docstring_of(edit)}\n{body}"


def import_engine(folder: Path) -> Any:
    """The package itself cannot be imported before it has the file that is written here."""
    package = types.ModuleType("netwright")
    package.__path__ = [str(folder)]
    sys.modules["netwright"] = package
    return importlib.import_module("netwright._engine")


def main() -> None:
    folder = Path(sys.argv[1])
    engine = import_engine(folder)
    edits = sorted(engine.catalogue(), key=lambda edit: edit["id"])
    for name, is_stub in (("_edits.py", False), ("_edits.pyi", True)):
        start = HEADER + ("        ...\n" if is_stub else "        raise NotImplementedError\n")
        (folder / name).write_text(start + "".join(method_of(edit, is_stub) for edit in edits), encoding="utf-8")

    stub = importlib.import_module("nanobind.stubgen").StubGen(engine)
    stub.put(engine)
    (folder / "_engine.pyi").write_text(stub.get(), encoding="utf-8")


if __name__ == "__main__":
    main()
