"""What the methods that run a model are told."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from netwright import _engine
from netwright.arguments import Inputs
from netwright.arrays import to_datum
from netwright.elements import Value
from netwright.errors import Error
from netwright.places import StrPath, absolute

if TYPE_CHECKING:
    from netwright.model import Model

RUN_SECONDS = 600
VERIFICATION_SECONDS = 60


class RunOptions(TypedDict, total=False):
    seed: int
    """Generates the inputs that are not given, and seeds random operators."""
    sizes: Mapping[str, int]
    """Numbers for the dynamic dimensions of generated inputs."""
    as_declared: bool
    """Rounds each float16 and bfloat16 value to its type, as a GPU does."""
    custom_ops: Sequence[StrPath]
    """Libraries of custom operators. Loading one runs its code."""
    time_limit: float
    """Seconds to wait for ONNX Runtime."""


def _by_name(model: Model, inputs: Any) -> Mapping[Any, Any]:
    if inputs is None or isinstance(inputs, Mapping):
        return inputs or {}
    # A list of numbers is one array, and so is not spread over the inputs.
    is_several = isinstance(inputs, tuple) or (
        isinstance(inputs, list) and all(hasattr(one, "shape") for one in inputs) and not _takes_one_sequence(model)
    )
    arrays = inputs if is_several else [inputs]
    if len(arrays) > len(model.inputs):
        raise Error(f"There are more arrays than inputs. The model takes {[one.name for one in model.inputs]}.")
    return dict(zip(model.inputs, arrays, strict=False))


def _takes_one_sequence(model: Model) -> bool:
    return [one._facts["is_sequence"] for one in model.inputs] == [True]


def settings_for(model: Model, inputs: Inputs | None, options: RunOptions) -> _engine.RunSettings:
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}. There are {sorted(RunOptions.__optional_keys__)}.")
    named = {key.name if isinstance(key, Value) else key: data for key, data in _by_name(model, inputs).items()}
    sequences = {one.name for one in model.inputs if one._facts["is_sequence"]} if named else set()
    return _engine.RunSettings(
        given=[(name, to_datum(data, name in sequences)) for name, data in named.items()],
        generates_rest=inputs is None or "seed" in options,
        sizes=dict(options.get("sizes", {})),
        seed=options.get("seed", 0),
        as_declared=options.get("as_declared", False),
        libraries=[absolute(library) for library in options.get("custom_ops", [])],
        seconds=options.get("time_limit", RUN_SECONDS),
    )
