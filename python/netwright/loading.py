"""Opening a model from a file, or from another library's object."""

import os
import sys
from pathlib import Path
from typing import Any

from netwright import _engine
from netwright.errors import Error
from netwright.jobs import perform
from netwright.model import Model
from netwright.places import TemporaryFolder, absolute


def _is_instance(source: object, module: str, name: str) -> bool:
    """Without importing a library that the caller has not."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _write(source: Any, folder: Path) -> Path:
    if _is_instance(source, "torch.export", "ExportedProgram"):
        sys.modules["torch.export"].save(source, folder / "model.pt2")
        return folder / "model.pt2"
    if _is_instance(source, "onnx", "ModelProto"):
        try:
            source = source.SerializeToString()
        except Exception as error:
            raise Error(f"Protobuf cannot pass this model on: {error}. If it is over 2 GB, load its file.") from None
    if _is_instance(source, "torch.nn", "Module"):
        raise Error("A PyTorch module has no graph yet. Give torch.export.export(module, example_inputs).")
    if not isinstance(source, bytes | bytearray | memoryview):
        raise Error(
            "A model is loaded from a path, bytes, an onnx.ModelProto or a torch ExportedProgram, "
            f"and not from a {type(source).__name__}."
        )
    (folder / "model").write_bytes(source)
    return folder / "model"


def load(source: Any) -> Model:
    """Opens a model from a path, from bytes, from an onnx.ModelProto or from a torch ExportedProgram.

    The format is told from the content. Large weights stay in their file until they are needed.
    """
    if isinstance(source, Model):
        return source
    if isinstance(source, str | os.PathLike):
        return Model(perform("Opening", lambda job: _engine.open(job, absolute(source), False)), Path(source).name)
    folder = TemporaryFolder()
    path = _write(source, folder.path)
    try:
        version = perform("Opening", lambda job: _engine.open(job, str(path), True))
    except Error as error:
        raise Error(str(error).replace(f"'{path}'", "The model")) from None
    return Model(version, "model", folders=(folder,))
