"""NumPy arrays to and from the engine's tensors."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright import _engine
from netwright.errors import Error

NUMPY_TYPES = frozenset(
    "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128".split()
)


def dtype_of(element_type: str | None) -> np.dtype[Any] | None:
    if element_type == "string":
        return np.dtype(object)
    return np.dtype(element_type) if element_type in NUMPY_TYPES else None


def to_numpy(array: _engine.Array) -> NDArray[Any]:
    """A view of the engine's own bytes. It is read-only if a model shares them."""
    if array.element_type == "string":
        return np.array(array.strings, dtype=object).reshape(array.shape)
    viewed: NDArray[Any] = array.bytes().view(array.element_type).reshape(array.shape)
    return viewed


def as_array(data: Any) -> NDArray[Any]:
    # A PyTorch parameter gives its numbers only once it is cut off from its gradients.
    if hasattr(data, "detach"):
        data = data.detach().cpu()
        if data.is_floating_point() and str(data.dtype).startswith(("torch.bfloat", "torch.float8")):
            data = data.float()
    try:
        return np.asarray(data)
    except (TypeError, ValueError) as error:
        raise Error(f"A {type(data).__name__} was given in place of an array: {error}") from None


def _text_of(item: object) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    if not isinstance(item, str):
        raise Error(f"An array holds numbers or strings, and this one holds a {type(item).__name__}.")
    return item


def to_datum(data: Any, is_sequence: bool = False) -> _engine.Datum:
    """It reads a contiguous array where it lies, and so must not outlive the call that it is made for."""
    if data is None:
        return _engine.Datum()
    if isinstance(data, Mapping):
        return _engine.Datum.map(to_datum(list(data.keys())), to_datum(list(data.values())))
    if is_sequence and isinstance(data, list | tuple):
        return _engine.Datum.sequence([to_datum(item) for item in data])
    array = as_array(data)
    if array.dtype.kind in "USOT":
        return _engine.Datum.strings(array.shape, [_text_of(item) for item in array.flat])
    packed = np.ascontiguousarray(array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder("="))
    return _engine.Datum.tensor(packed.dtype.name, array.shape, packed.reshape(-1).view(np.uint8))


def from_datum(datum: _engine.Datum) -> Any:
    """An array, a list for a sequence, a dict for a map, or None for an empty optional."""
    items = [from_datum(item) for item in datum.take_items()]
    if datum.is_map:
        return dict(zip(items[0].tolist(), items[1].tolist(), strict=True))
    if datum.is_sequence:
        return items
    array = datum.take_array()
    return None if array is None else to_numpy(array)


def to_json_number(number: float) -> float | str:
    """JSON has no numbers for inf, -inf and nan, so a recipe spells them out."""
    return number if math.isfinite(number) else str(float(number))


def to_tensor_object(array: NDArray[Any]) -> dict[str, Any]:
    """As a recipe writes a tensor out."""
    numbers = array.astype(np.uint8) if array.dtype == np.bool_ else array
    return {
        "type": array.dtype.name,
        "shape": list(array.shape),
        "data": [to_json_number(one) for one in numbers.reshape(-1).tolist()],
    }


def fits_tensor_object(array: NDArray[Any]) -> bool:
    """Its numbers are read as float64 or int64, which cannot hold all others."""
    return array.dtype.kind in "bif" or (array.dtype.kind == "u" and int(array.max(initial=0)) < 2**53)
