"""Turns the arguments of an edit, as Python has them, into a step of a recipe."""

from __future__ import annotations

import json
import os
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from netwright import _engine
from netwright.arrays import as_array, fits_tensor_object, to_json_number, to_tensor_object
from netwright.elements import Graph, Node, Value
from netwright.errors import Error
from netwright.places import StrPath, TemporaryFolder, absolute

if TYPE_CHECKING:
    from netwright.model import Model

NodeLike: TypeAlias = Node | str
Nodes: TypeAlias = NodeLike | Iterable[NodeLike]
ValueLike: TypeAlias = Value | str
Values: TypeAlias = ValueLike | Iterable[ValueLike]
GraphLike: TypeAlias = Graph | str
Names: TypeAlias = str | Iterable[str | int | Graph]
Integers: TypeAlias = int | Iterable[int]
Operand: TypeAlias = ValueLike | ArrayLike
Operands: TypeAlias = Operand | Sequence[Operand | None]
AttributeValue: TypeAlias = ArrayLike
Attributes: TypeAlias = Mapping[str, AttributeValue]
NodeSpecs: TypeAlias = Iterable[Mapping[str, Any]]
Pairs: TypeAlias = Mapping[Any, ValueLike | tuple[float, float]]
Dimension: TypeAlias = int | str
Shape: TypeAlias = Iterable[Dimension | None]
Dimensions: TypeAlias = Mapping[str, Dimension]
Data: TypeAlias = ArrayLike | StrPath
ModelLike: TypeAlias = "Model | StrPath | Mapping[str, ArrayLike]"
Models: TypeAlias = "ModelLike | Iterable[ModelLike]"
ModelsById: TypeAlias = "Mapping[Any, ModelLike]"
Inputs: TypeAlias = Mapping[Any, Any] | Sequence[Any] | ArrayLike
Samples: TypeAlias = StrPath | Iterable[Inputs] | Mapping[Any, ArrayLike] | ArrayLike
Target: TypeAlias = StrPath | Mapping[str, Any]

MOST_ELEMENTS_IN_STEP = 64


@cache
def parameter_types() -> dict[str, dict[str, str]]:
    """For each edit and each of its parameters, one of the names above."""
    return {edit["id"]: {one["name"]: one["type"] for one in edit["parameters"]} for edit in _engine.catalogue()}


@cache
def _all_by_default() -> set[tuple[str, str]]:
    """The lists that stand for all if they are left out, by edit and parameter."""
    edits = _engine.catalogue()
    return {(edit["id"], one["name"]) for edit in edits for one in edit["parameters"] if one["all_by_default"]}


def refuse_empty_selections(step: Mapping[str, Any]) -> None:
    """A search that has found nothing must not make an edit take the whole model."""
    for name, held in step.items():
        if held == [] and (step["edit"], name) in _all_by_default():
            raise Error(f"'{name}' is empty. To take all, leave it out.")


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_array(given: object) -> bool:
    return hasattr(given, "__array__")


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) and not _is_array(given)


def _name_of(key: object) -> str:
    return key.name if isinstance(key, Value) else str(key)


def _tensor_object(given: object) -> dict[str, Any]:
    array = as_array(given)
    if not fits_tensor_object(array):
        raise Error(f"This array of {array.dtype.name} cannot be written into a step. Give it with set_tensor.")
    return to_tensor_object(array)


class StepWriter:
    """Writes steps that start from `model`. What has no place in JSON goes to files in `folders`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.folders: list[TemporaryFolder] = []

    def step(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(given, Mapping):
            raise Error('A step is a dict such as {"edit": "prune"}.')
        types = parameter_types().get(str(given.get("edit")), {})
        converters: dict[str, Callable[[Any], Any]] = {
            "Operand": self._operand,
            "Operands": self._operands,
            "AttributeValue": lambda held: self._attribute(str(given.get("name")), held),
            "Attributes": self._attributes,
            "NodeSpecs": self._specs,
            "Names": self._names,
            "Pairs": self._pairs,
            "Data": self._data,
            "ModelLike": self._model_file,
            "Models": lambda held: [self._model_file(one) for one in (held if _is_list(held) else [held])],
            "ModelsById": lambda held: {str(key): self._model_file(one) for key, one in dict(held).items()},
            "Samples": self.samples,
            "Target": self._target,
        }
        # The engine refuses an edit or a parameter that it does not know, and an argument of the wrong kind.
        return {
            name: converters.get(types.get(name, ""), self._plain)(held)
            for name, held in given.items()
            if held is not None
        }

    def _plain(self, given: Any) -> Any:
        if isinstance(given, float):
            return to_json_number(given)
        if given is None or isinstance(given, str | bool | int):
            return given
        if isinstance(given, Node | Value | Graph):
            return self.address(given)
        if isinstance(given, bytes):
            return given.decode(errors="surrogateescape")
        if isinstance(given, np.dtype) or (isinstance(given, type) and issubclass(given, np.generic)):
            return np.dtype(given).name
        if type(given).__module__ == "torch" and type(given).__name__ == "dtype":
            return str(given).removeprefix("torch.")
        if isinstance(given, Mapping):
            return {_name_of(key): self._plain(item) for key, item in given.items()}
        if _is_array(given):
            return self._plain(as_array(given).tolist())
        if _is_list(given):
            return [self._plain(item) for item in given]
        raise Error(f"An edit cannot take a {type(given).__name__}.")

    def address(self, element: Node | Value | Graph) -> str:
        if element._version is self._model._version:
            return element.address
        # One of another version is never found by its position, where there may now be another.
        if isinstance(element, Node):
            return self._counterpart(element).address
        if "#" in element.address and "#" not in element.name:
            raise Error(f"{element!r} is of another version, and lies in a node with no name. Look it up in this one.")
        return element.address

    def _counterpart(self, node: Node) -> Node:
        found: Node | None = None
        if self._model._descends_from(node.model):
            found = Node(self._model, node._id) if self._model._version.has_node(node._id) else None
        elif node.name and node.address.endswith(node.name) and not node.address.startswith("#"):
            found = self._model.node(node.address)
        if found is None:
            raise Error(f"{node!r} is of another version, and this one does not have it.")
        return found

    def _operand(self, given: Any) -> Any:
        if given is None:
            return ""
        if isinstance(given, float | np.floating) and not np.isfinite(given):
            return f"={given}"
        return _tensor_object(given) if _is_array(given) and not isinstance(given, np.generic) else self._plain(given)

    def _operands(self, given: Any) -> Any:
        return [self._operand(one) for one in (given if _is_list(given) else [given])]

    def _attribute(self, name: str, given: Any) -> Any:
        # Few attributes hold tensors, and they are named alike. For all others, an array stands for a list.
        wants_tensor = name == "value" or name.endswith("_tensor")
        if _is_array(given) and (wants_tensor or as_array(given).ndim > 1):
            return _tensor_object(given)
        if isinstance(given, Graph):
            raise Error(f"The attribute '{name}' cannot be given a graph.")
        return self._plain(given)

    def _attributes(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return self._plain(given)
        return {name: self._attribute(name, held) for name, held in given.items()}

    def _specs(self, given: Any) -> Any:
        if not _is_list(given):
            return self._plain(given)
        converters = {"inputs": self._operands, "attributes": self._attributes}
        return [
            {name: converters.get(name, self._plain)(held) for name, held in spec.items()}
            if isinstance(spec, Mapping)
            else self._plain(spec)
            for spec in given
        ]

    def _pairs(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return self._plain(given)
        # A pair of numbers is a range.
        return {
            _name_of(key): " ".join(map(str, held)) if _is_list(held) else _name_of(held) for key, held in given.items()
        }

    def _names(self, given: Any) -> Any:
        named = given if _is_list(given) else [given]
        return [one.address.removeprefix("@") if isinstance(one, Graph) else _name_of(one) for one in named]

    def _new_folder(self) -> TemporaryFolder:
        self.folders.append(TemporaryFolder())
        return self.folders[-1]

    def _data(self, given: Any) -> Any:
        if _is_path(given):
            return absolute(given)
        if isinstance(given, Mapping):
            return self._plain(given)
        array = given.numpy(dequantize=False) if isinstance(given, Value) else as_array(given)
        if array.size <= MOST_ELEMENTS_IN_STEP and fits_tensor_object(array):
            return to_tensor_object(array)
        path = self._new_folder().path / "data.npy"
        np.save(path, _storable(array))
        return str(path)

    def _model_file(self, given: Any) -> str:
        from netwright.loading import load

        if isinstance(given, Mapping):
            path = self._new_folder().path / "weights.npz"
            _save_arrays(path, given)
            return str(path)
        return absolute(given) if _is_path(given) else load(given)._file(self._new_folder)

    def samples(self, given: Any) -> str:
        if _is_path(given):
            return absolute(given)
        folder = self._new_folder().path
        if not _is_list(given):
            _save_arrays(folder / "samples.npz", given)
            return str(folder / "samples.npz")
        for number, sample in enumerate(given):
            _save_arrays(folder / f"{number:08}.npz", sample)
        return str(folder)

    def _target(self, given: Any) -> str:
        if _is_path(given):
            return absolute(given)
        path = self._new_folder().path / "target.json"
        path.write_text(json.dumps(self._plain(given)), encoding="utf-8")
        return str(path)


def _storable(given: object) -> np.ndarray[Any, Any]:
    """NumPy would pickle strings, and would save the small floats of other libraries as mere bytes."""
    array = as_array(given)
    if array.dtype.kind in "OT":
        return np.array(array.tolist(), dtype=str)
    return array.astype(np.float32) if array.dtype.kind == "V" else array


def _save_arrays(path: os.PathLike[str], given: Any) -> None:
    if not isinstance(given, Mapping):
        given = {f"arr_{position}": one for position, one in enumerate(given if isinstance(given, tuple) else [given])}
    # numpy.savez cannot take an input that is called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for key, array in given.items():
            with archive.open(_name_of(key) + ".npy", "w", force_zip64=True) as entry:
                np.save(entry, _storable(array))
