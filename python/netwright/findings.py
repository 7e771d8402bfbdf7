"""What the methods of a model report."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from netwright.elements import Node, Value

if TYPE_CHECKING:
    from netwright.model import Model


@dataclass(frozen=True)
class Verification:
    """What running a model before and after an edit has shown."""

    status: Literal["same", "different", "unverified"]
    reason: str


@dataclass(frozen=True)
class Problem:
    """An error keeps ONNX Runtime from running the model. A warning only departs from the specification."""

    kind: str
    severity: Literal["error", "warning"]
    message: str
    nodes: list[Node]


@dataclass(frozen=True)
class Cost:
    """What one run takes. It is `estimated` if an unknown dimension or trip count was taken as 1."""

    multiply_accumulates: int
    parameters: int
    activation_bytes: int
    estimated: bool


class Order(list[Node]):
    """Nodes in an execution order. Its peak memory is `estimated` if an unknown dimension was taken as 1."""

    def __init__(self, nodes: list[Node], peak_bytes: int, estimated: bool) -> None:
        super().__init__(nodes)
        self.peak_bytes = peak_bytes
        self.estimated = estimated


class NonFinite(Node):
    """The node to blame for a NaN or an Inf.

    `value` is its output that holds it. `iterations`, from 0, and `calls` say in which round of each enclosing loop
    and in which calls of functions it happened, outermost first.
    """

    def __init__(self, model: Model, found: Any) -> None:
        super().__init__(model, found["node"])
        self.value = Value(model, found["value"])
        self.iterations: list[int] = found["iterations"]
        self.calls = [Node(model, number) for number in found["calls"]]
        self.explanation: str = found["explanation"]

    def __repr__(self) -> str:
        return f"<NonFinite {self.explanation!r}>"


@dataclass(frozen=True, repr=False)
class Diff:
    """How a second model differs from a first.

    `added` are nodes of the second. `removed` and `changed`, each with its reasons, are nodes of the first, and so is
    the producer of `first_divergence`, the first value whose numbers differ if the two were run.
    """

    added: list[Node]
    removed: list[Node]
    changed: dict[Node, list[str]]
    notes: list[str]
    first_divergence: Value | None
    summary: str

    @property
    def same(self) -> bool:
        return not (self.added or self.removed or self.changed or self.notes or self.first_divergence)

    def __repr__(self) -> str:
        return f"<Diff {self.summary!r}>"


@dataclass(frozen=True, repr=False)
class Blame:
    """How close a second model comes to a first, as signal-to-noise ratios in dB.

    `layers` has the nodes of the first, worst first, with the error that the counterpart of each makes by itself.
    """

    outputs: dict[Value, float]
    layers: dict[Node, float]
    summary: str

    def __repr__(self) -> str:
        return f"<Blame {self.summary!r}>"
