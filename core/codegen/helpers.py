"""Functions that an exported script gets a copy of, where ONNX and PyTorch differ.

A function may call only those above it. Its name starts with onnx_, which no name from a model may.
"""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def onnx_index(indices: Tensor, size: int) -> Tensor:
    """A negative index counts from the end."""
    return torch.where(indices < 0, indices + size, indices).long()


def onnx_reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    """A size of 0 is copied from the input."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def onnx_unsqueeze(x: Tensor, axes: Sequence[int]) -> Tensor:
    """The axes count in the result."""
    rank = x.dim() + len(axes)
    for axis in sorted(axis % rank for axis in axes):
        x = x.unsqueeze(axis)
    return x


def onnx_split(x: Tensor, parts: int, dim: int) -> tuple[Tensor, ...]:
    """All parts but the last have the same size, rounded up."""
    size = -(-x.shape[dim] // parts)
    return x.tensor_split([size * part for part in range(1, parts)], dim)


def onnx_slice(
    x: Tensor, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int] = (), steps: Sequence[int] = ()
) -> Tensor:
    """Steps may be negative. The largest integer stands for the end in either direction."""
    for axis, start, end, step in zip(axes or range(len(starts)), starts, ends, steps or [1] * len(starts)):
        size = x.shape[axis]
        places = range(size)[max(start, -size) : None if end in (2**31 - 1, 2**63 - 1) else end : step]
        x = x.index_select(axis, torch.tensor(places, dtype=torch.int64, device=x.device))
    return x


def onnx_range(
    start: float, end: float, step: float, dtype: torch.dtype, device: torch.device | str | None = None
) -> Tensor:
    """A range that runs the wrong way is empty. Its length follows from the bounds as their type rounds them."""
    bounds = torch.tensor([start, end, step], dtype=dtype)
    count = max(math.ceil(float(bounds[1] - bounds[0]) / float(bounds[2])), 0)
    return (start + step * torch.arange(count, device=device).to(dtype)).to(dtype)


def onnx_pad(
    x: Tensor, pads: Sequence[int], mode: str = "constant", value: float = 0, axes: Sequence[int] = ()
) -> Tensor:
    """All the pads in front come first. Any axis may be padded, in any mode and by any amount."""
    for axis, before, after in zip(axes or range(x.dim()), pads, pads[len(pads) // 2 :]):
        if mode == "constant":
            x = F.pad(x, [0, 0] * (x.dim() - 1 - axis % x.dim()) + [before, after], value=value)
        elif before or after:
            x = x.narrow(axis, max(-before, 0), x.shape[axis] + min(before, 0) + min(after, 0))
            size = x.shape[axis]
            places = torch.arange(-max(before, 0), size + max(after, 0), device=x.device)
            if mode == "reflect":
                places = size - 1 - (places % max(2 * size - 2, 1) - (size - 1)).abs()
            x = x.index_select(axis, places % size if mode == "wrap" else places.clamp(0, size - 1))
    return x


def onnx_center_crop_pad(x: Tensor, shape: Sequence[int], axes: Sequence[int]) -> Tensor:
    changes = [size - x.shape[axis] for axis, size in zip(axes, shape)]
    before = [int(change / 2) for change in changes]
    return onnx_pad(x, before + [change - first for change, first in zip(changes, before)], axes=axes)


def onnx_gather_nd(x: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """The last axis of the indices holds coordinates, after those of the batch."""
    batch = [
        torch.arange(size, device=x.device).reshape(-1, *[1] * (indices.dim() - 2 - axis))
        for axis, size in enumerate(x.shape[:batch_dims])
    ]
    return x[(*batch, *indices.unbind(-1))]


def onnx_scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, reduce: str = "") -> Tensor:
    """The last axis of the indices holds coordinates."""
    if not reduce:
        return x.index_put(indices.unbind(-1), updates)
    places = torch.arange(x.numel(), device=x.device).reshape(x.shape)[indices.unbind(-1)]
    return x.flatten().scatter_reduce(0, places.flatten(), updates.flatten(), reduce).reshape(x.shape)


def onnx_one_hot(indices: Tensor, depth: int, values: Tensor, axis: int) -> Tensor:
    """The values are those for off and on. An index out of range turns nothing on."""
    hot = onnx_index(indices.long(), depth).unsqueeze(-1) == torch.arange(depth, device=indices.device)
    return torch.where(hot, values[1], values[0]).movedim(-1, axis)


def onnx_reverse_sequence(x: Tensor, lengths: Tensor, time_axis: int, batch_axis: int) -> Tensor:
    x = x.movedim((time_axis, batch_axis), (0, 1))
    times = torch.arange(x.shape[0], device=x.device).unsqueeze(1)
    x = x[torch.where(times < lengths, lengths - 1 - times, times), torch.arange(x.shape[1], device=x.device)]
    return x.movedim((0, 1), (time_axis, batch_axis))


def onnx_hardmax(x: Tensor, dim: int) -> Tensor:
    return torch.zeros_like(x).scatter(dim, x.argmax(dim, keepdim=True), 1)


def onnx_top_k(x: Tensor, k: int, dim: int, largest: bool = True) -> tuple[Tensor, Tensor]:
    """Of equal elements, the first comes first."""
    values, indices = x.sort(dim=dim, descending=largest, stable=True)
    return values.narrow(dim, 0, k), indices.narrow(dim, 0, k)


def onnx_reduce_prod(x: Tensor, axes: Sequence[int], keepdim: bool = False) -> Tensor:
    for axis in sorted({axis % x.dim() for axis in axes}, reverse=True):
        x = x.prod(axis, keepdim)
    return x


def onnx_accumulate(
    x: Tensor, dim: int, product: bool = False, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    x = x.flip(dim) if reverse else x
    if exclusive:
        x = onnx_pad(x, [1, -1], value=int(product), axes=[dim])
    x = x.cumprod(dim, dtype=x.dtype) if product else x.cumsum(dim, dtype=x.dtype)
    return x.flip(dim) if reverse else x


def onnx_along(parameter: Tensor, x: Tensor, axis: int) -> Tensor:
    """One number for all, or one for each position along an axis."""
    if parameter.numel() == 1:
        return parameter.reshape(())
    return parameter.reshape(-1, *[1] * (x.dim() - 1 - axis % x.dim()))


def onnx_quantize(
    x: Tensor, scale: Tensor, dtype: torch.dtype, zero_point: Tensor | None = None, axis: int = 1
) -> Tensor:
    steps = (x / onnx_along(scale, x, axis)).round().float()
    if zero_point is not None:
        steps = steps + onnx_along(zero_point, x, axis)
    return steps.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)


def onnx_dequantize(
    x: Tensor, scale: Tensor, zero_point: Tensor | None = None, axis: int = 1, dtype: torch.dtype = torch.float32
) -> Tensor:
    steps = x.int() if zero_point is None else x.int() - onnx_along(zero_point, x, axis).int()
    return (steps.float() * onnx_along(scale, x, axis)).to(dtype)


def onnx_dynamic_quantize(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    lowest, highest = x.min().clamp(max=0), x.max().clamp(min=0)
    scale = torch.where(highest == lowest, 1.0, (highest - lowest) / 255)
    zero_point = (-lowest / scale).round().clamp(0, 255).to(torch.uint8)
    return onnx_quantize(x, scale, torch.uint8, zero_point), scale, zero_point


def onnx_matmul_integer(a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None) -> Tensor:
    """In float64, which holds each sum exactly, since few devices multiply integer matrices."""
    if a_zero is not None:
        a = a.double() - (a_zero.unsqueeze(1) if a_zero.dim() == 1 and a_zero.numel() > 1 else a_zero)
    if b_zero is not None:
        b = b.double() - b_zero
    return (a.double() @ b.double()).int()


def onnx_same_pads(
    x: Tensor, kernel: Sequence[int], strides: Sequence[int], dilations: Sequence[int], lower: bool = False
) -> list[int]:
    """What F.pad must add for the result to have the input's size divided by the stride, rounded up."""
    pads: list[int] = []
    for size, width, stride, dilation in zip(x.shape[2:], kernel, strides, dilations):
        total = max((-(-size // stride) - 1) * stride + (width - 1) * dilation + 1 - size, 0)
        before = total - total // 2 if lower else total // 2
        pads = [before, total - before, *pads]
    return pads


def onnx_windows(
    x: Tensor,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool = False,
    padding: float = 0,
    beyond: float = 0,
) -> Tensor:
    """The elements of each window, along a new last axis. The pads are in the order of F.pad."""
    sizes = x.shape[2:]
    x = F.pad(x, list(pads), value=padding)
    for axis, (size, width, stride, dilation) in enumerate(zip(sizes, kernel, strides, dilations), 2):
        span = (width - 1) * dilation + 1
        rest = (span - x.shape[axis]) % stride
        # A last window may reach beyond the pads, but must start before them.
        if ceil_mode and rest and x.shape[axis] + rest - span < size + pads[2 * (len(sizes) + 1 - axis)]:
            x = onnx_pad(x, [0, rest], value=beyond, axes=[axis])
        x = x.unfold(axis, span, stride)[..., ::dilation]
    return x.flatten(-len(kernel))


def onnx_max_pool(
    x: Tensor,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool = False,
) -> Tensor:
    lowest = -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
    return onnx_windows(x, kernel, strides, dilations, pads, ceil_mode, lowest, lowest).amax(-1)


def onnx_average_pool(
    x: Tensor,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool = False,
    count_pads: bool = False,
) -> Tensor:
    counts = onnx_windows(torch.ones_like(x[:1, :1]), kernel, strides, dilations, pads, ceil_mode, int(count_pads))
    return onnx_windows(x, kernel, strides, dilations, pads, ceil_mode).sum(-1) / counts.sum(-1)


def onnx_source_places(length: int, size: int, scale: float, coordinates: str, start: float, end: float) -> Tensor:
    """Where each element of a resized axis lies in the input."""
    places = torch.arange(size, dtype=torch.float64)
    if coordinates == "asymmetric":
        return places / scale
    if coordinates == "align_corners":
        return places * (length - 1) / (size - 1) if size > 1 else places * 0
    if coordinates == "tf_crop_and_resize":
        shares = places / (size - 1) if size > 1 else places * 0 + 0.5
        return (start + shares * (end - start)) * (length - 1)
    if coordinates == "tf_half_pixel_for_nn":
        return (places + 0.5) / scale
    if coordinates == "pytorch_half_pixel" and size == 1:
        return places * 0
    offset = length / 2 * (1 - size / (scale * length)) if coordinates == "half_pixel_symmetric" else 0
    return offset + (places + 0.5) / scale - 0.5


def onnx_resize(
    x: Tensor,
    mode: str,
    scales: Sequence[float] = (),
    sizes: Sequence[int] = (),
    axes: Sequence[int] = (),
    roi: Sequence[float] = (),
    coordinates: str = "half_pixel",
    rounding: str = "round_prefer_floor",
    cubic_a: float = -0.75,
    exclude_outside: bool = False,
    antialias: bool = False,
    outside: float = 0.0,
    aspect: str = "stretch",
) -> Tensor:
    """Resizes one axis after another."""
    dtype = x.dtype
    axes = axes or range(x.dim())
    lengths = [x.shape[axis] for axis in axes]
    if sizes:
        scales = [size / length for size, length in zip(sizes, lengths)]
    else:
        sizes = [int(torch.tensor(scale) * length) for scale, length in zip(scales, lengths)]
    if aspect != "stretch":
        scales = [min(scales) if aspect == "not_larger" else max(scales)] * len(axes)
        sizes = [int(scale * length + 0.5) for scale, length in zip(scales, lengths)]
    roi = roi or [0] * len(axes) + [1] * len(axes)
    for axis, length, size, scale, start, end in zip(axes, lengths, sizes, scales, roi, roi[len(axes) :]):
        if size == length and scale == 1 and (start, end) == (0, 1):
            continue
        places = onnx_source_places(length, size, scale, coordinates, start, end).round(decimals=9)
        x = x.movedim(axis, -1)
        if mode == "nearest":
            shift = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(rounding, 0)
            # A tie stays one, although float32 cannot hold a scale such as 0.7.
            shifted = (places + shift).round(decimals=5)
            nearest = shifted.ceil() if rounding in ("ceil", "round_prefer_floor") else shifted.floor()
            x = x[..., nearest.long().clamp(0, length - 1)]
        else:
            stretch = min(scale, 1) if antialias else 1
            reach = math.ceil((1 if mode == "linear" else 2) / stretch)
            taps = places.floor().long().unsqueeze(1) + torch.arange(1 - reach, reach + 1)
            gap = ((taps - places.unsqueeze(1)) * stretch).abs()
            near = ((cubic_a + 2) * gap - cubic_a - 3) * gap * gap + 1
            far = (((gap - 5) * gap + 8) * gap - 4) * cubic_a * (gap < 2)
            weights = (1 - gap).clamp(min=0) if mode == "linear" else torch.where(gap <= 1, near, far)
            if exclude_outside:
                weights = weights * ((taps >= 0) & (taps < length))
            weights = (weights / weights.sum(1, keepdim=True)).to(torch.promote_types(dtype, torch.float32))
            x = (x[..., taps.clamp(0, length - 1)] * weights.to(x.device)).sum(-1)
        if coordinates == "tf_crop_and_resize":
            x = torch.where(((places < 0) | (places > length - 1)).to(x.device), outside, x)
        x = x.movedim(-1, axis)
    return x.to(dtype)


def onnx_rotary_embedding(
    x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool, heads: int, width: int, positions: Tensor | None = None
) -> Tensor:
    """Turns pairs among the first `width` features of each head."""
    split = x.transpose(1, 2) if x.dim() == 4 else x.unflatten(2, (heads, -1))
    width = width or split.shape[-1]
    if positions is not None:
        cos, sin = cos[positions], sin[positions]
    cos, sin = cos[..., : width // 2].unsqueeze(2), sin[..., : width // 2].unsqueeze(2)
    pair_axis = -1 if interleaved else -2
    a, b = split[..., :width].unflatten(-1, (-1, 2) if interleaved else (2, -1)).unbind(pair_axis)
    turned = torch.stack([cos * a - sin * b, sin * a + cos * b], pair_axis).flatten(-2)
    whole = torch.cat([turned, split[..., width:]], -1)
    return whole.transpose(1, 2) if x.dim() == 4 else whole.flatten(2)


def onnx_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
    heads: int = 0,
    key_heads: int = 0,
    scale: float | None = None,
    is_causal: bool = False,
    cap: float = 0.0,
    stage: int = 0,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Gives the result, all keys, all values, and the scores at one stage."""
    is_flat = query.dim() == 3
    if is_flat:
        query = query.unflatten(2, (heads, -1)).transpose(1, 2)
        key, value = (part.unflatten(2, (key_heads, -1)).transpose(1, 2) for part in (key, value))
    past = 0
    if past_key is not None and past_value is not None:
        past = past_key.shape[2]
        key, value = torch.cat([past_key, key], 2), torch.cat([past_value, value], 2)
    share = query.shape[1] // key.shape[1]
    scores = query @ key.repeat_interleave(share, 1).mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    masked = cap * torch.tanh(scores / cap) if cap else scores
    if mask is not None:
        bias = torch.where(mask, 0.0, -math.inf) if mask.dtype == torch.bool else mask
        masked = masked + F.pad(bias.to(scores.dtype), [0, key.shape[2] - mask.shape[-1]], value=-math.inf)
    columns = torch.arange(key.shape[2], device=key.device)
    if is_causal:
        rows = torch.arange(query.shape[2], device=key.device).unsqueeze(1)
        masked = masked.masked_fill(columns > rows + past, -math.inf)
    if lengths is not None:
        masked = masked.masked_fill(columns >= lengths.reshape(-1, 1, 1, 1), -math.inf)
    weights = masked.softmax(-1)
    result = weights @ value.repeat_interleave(share, 1)
    return (
        result.transpose(1, 2).flatten(2) if is_flat else result,
        key,
        value,
        (scores, masked, masked, weights)[stage],
    )


def onnx_recurrent(
    kind: str,
    x: Tensor,
    weights: Tensor,
    recurrence: Tensor,
    biases: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    cell: Tensor | None = None,
    peepholes: Tensor | None = None,
    reverse: bool = False,
    batch_first: bool = False,
    linear_before_reset: bool = False,
    clip: float = math.inf,
    activations: Sequence[Sequence[Callable[[Tensor], Tensor]]] = (),
) -> tuple[Tensor, Tensor, Tensor]:
    """An LSTM, GRU or RNN with the options that PyTorch's own lack. Gives all hidden states, the last, and its cell."""
    x = x.transpose(0, 1) if batch_first else x
    directions, rows, size = recurrence.shape
    zeros = x.new_zeros(directions, x.shape[1], size)
    hidden, cell = (zeros if s is None else s.transpose(0, 1) if batch_first else s for s in (hidden, cell))
    biases = x.new_zeros(directions, 2 * rows) if biases is None else biases
    peepholes = x.new_zeros(directions, 3 * size) if peepholes is None else peepholes
    lengths = torch.full([x.shape[1]], x.shape[0], device=x.device) if lengths is None else lengths

    def clipped(function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
        return lambda sums: function(sums.clamp(-clip, clip))

    usual = [torch.tanh] if kind == "RNN" else [torch.sigmoid, torch.tanh, torch.tanh]
    results = []
    for side, (h, c) in enumerate(zip(hidden, cell)):
        chosen = activations[side] if activations else usual
        gate, update_with = clipped(chosen[0]), clipped(chosen[0 if kind == "RNN" else 1])
        inputs = F.linear(x, weights[side], biases[side, :rows])
        steps = [zeros[0]] * x.shape[0]
        for time in range(x.shape[0])[:: -1 if reverse or side else 1]:
            given, kept = inputs[time], F.linear(h, recurrence[side], biases[side, rows:])
            new_h, new_c = update_with(given + kept), c
            if kind == "LSTM":
                enter, leave, forget, fresh = (given + kept).chunk(4, 1)
                see_enter, see_leave, see_forget = peepholes[side].chunk(3)
                new_c = gate(forget + see_forget * c) * c + gate(enter + see_enter * c) * update_with(fresh)
                new_h = gate(leave + see_leave * new_c) * chosen[2](new_c)
            elif kind == "GRU":
                update, reset = gate(given + kept)[:, : 2 * size].chunk(2, 1)
                fresh = reset * kept[:, 2 * size :]
                if not linear_before_reset:
                    fresh = F.linear(reset * h, recurrence[side, 2 * size :], biases[side, -size:])
                new_h = (1 - update) * update_with(given[:, 2 * size :] + fresh) + update * h
            runs = (time < lengths).unsqueeze(1)
            h, c, steps[time] = torch.where(runs, new_h, h), torch.where(runs, new_c, c), new_h * runs
        results.append((torch.stack(steps), h, c))
    every, last, last_cell = (torch.stack(parts) for parts in zip(*results))
    if batch_first:
        return every.permute(2, 1, 0, 3), last.transpose(0, 1), last_cell.transpose(0, 1)
    return every.transpose(0, 1), last, last_cell
