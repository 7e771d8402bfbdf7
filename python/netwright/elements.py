"""The graphs, nodes and values of one version of a model. Like it, they never change."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from netwright import _engine
from netwright.arrays import dtype_of, to_numpy
from netwright.jobs import perform

if TYPE_CHECKING:
    from netwright.model import Model


class _Element:
    def __init__(self, model: Model, number: int) -> None:
        self.model = model
        self._version = model._version
        self._id = number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Element) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bool, bool, int, int]:
        return isinstance(self, Node), isinstance(self, Value), id(self._version), self._id

    def _values(self, numbers: list[int]) -> list[Value]:
        return [Value(self.model, number) for number in numbers]


class Graph(_Element):
    """The main graph, a subgraph such as the body of a Loop, or a function."""

    @cached_property
    def _facts(self) -> Any:
        return self._version.graph(self._id)

    @property
    def name(self) -> str:
        return str(self._facts["name"])

    @property
    def address(self) -> str:
        """What stands for it in a recipe or a command. That of the main graph is empty."""
        return str(self._facts["address"])

    @property
    def nodes(self) -> list[Node]:
        """In the file's order."""
        return [Node(self.model, number) for number in self._version.nodes_of(self._id)]

    @property
    def inputs(self) -> list[Value]:
        """Those that must be given, and so without the weights that a file lists as inputs."""
        return self._values(self._facts["inputs"])

    @property
    def outputs(self) -> list[Value]:
        return self._values(self._facts["outputs"])

    @property
    def weights(self) -> list[Value]:
        return self._values(self._facts["weights"])

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}>"


class Node(_Element):
    """One use of an operator."""

    @cached_property
    def _facts(self) -> Any:
        return self._version.node(self._id)

    @property
    def name(self) -> str:
        """It may be empty, or the same as another node's."""
        return str(self._facts["name"])

    @property
    def op(self) -> str:
        """The operator without its domain, such as "Conv"."""
        return str(self._facts["op"])

    @property
    def domain(self) -> str:
        return str(self._facts["domain"])

    @property
    def address(self) -> str:
        """What stands for it in a recipe or a command: its name or, failing that, its position."""
        return self._version.address_of_node(self._id)

    @property
    def graph(self) -> Graph:
        return Graph(self.model, self._facts["graph"])

    @property
    def inputs(self) -> list[Value | None]:
        """An optional input that is omitted is None, and keeps its position."""
        return self._slots(self._facts["inputs"])

    @property
    def outputs(self) -> list[Value | None]:
        return self._slots(self._facts["outputs"])

    @property
    def attributes(self) -> dict[str, Any]:
        """Numbers, strings, arrays, graphs and lists of those. To change one, use Model.set_attribute."""
        return {name: self._attribute(held) for name, held in self._version.attributes(self._id)}

    def _slots(self, numbers: list[int | None]) -> list[Value | None]:
        return [None if number is None else Value(self.model, number) for number in numbers]

    def _attribute(self, held: object) -> object:
        if isinstance(held, list):
            return [self._attribute(item) for item in held]
        if isinstance(held, tuple):
            return Graph(self.model, held[0])
        return to_numpy(held) if isinstance(held, _engine.Array) else held

    def __repr__(self) -> str:
        return f"<Node {self.op} {self.address!r}>"


class Value(_Element):
    """An edge of a graph: an input, a weight or a node's output."""

    @cached_property
    def _facts(self) -> Any:
        return self._version.value(self._id)

    @property
    def name(self) -> str:
        return str(self._facts["name"])

    @property
    def address(self) -> str:
        """What stands for it in a recipe or a command."""
        return self._version.address_of_value(self._id)

    @property
    def type(self) -> str:
        """For people, such as "float32 batch×1000" or "sequence of int64 4"."""
        return str(self._facts["type"])

    @property
    def element_type(self) -> str | None:
        """Such as "float32" or "bfloat16", if it is known to be a tensor of that."""
        element_type: str | None = self._facts["element_type"]
        return element_type

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """The element type, if NumPy has it."""
        return dtype_of(self.element_type)

    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        """Each dimension is a number, a name or formula, or None if it is unknown. It is None if the rank is."""
        shape = self._facts["shape"]
        return None if shape is None else tuple(shape)

    @property
    def producer(self) -> Node | None:
        """None for an input or a weight."""
        number = self._facts["producer"]
        return None if number is None else Node(self.model, number)

    @property
    def consumers(self) -> list[Node]:
        """Each once, with those in subgraphs."""
        return [Node(self.model, number) for number in self._version.consumers(self._id)]

    @property
    def is_constant(self) -> bool:
        """Whether it is a weight or comes from a constant node, and so has data."""
        return bool(self._facts["is_constant"])

    def numpy(self, *, dequantize: bool = True) -> NDArray[Any]:
        """The data of a weight or a constant, read-only. To change it, use Model.set_tensor.

        A type that NumPy lacks is widened. Quantised integers become the numbers that they stand for, unless
        `dequantize` is False.
        """
        array = to_numpy(perform("Reading", lambda _: self._version.data(self._id, not dequantize)))
        array.flags.writeable = False
        return array

    def __repr__(self) -> str:
        return f"<Value {self.name!r} {self.type}>"
