"""Writes files as PyTorch saves them. usage: write_files.py FOLDER

Beside each NAME.pt2 lie NAME.in.npz, with a batch other than the exported one, and NAME.out.npz, with the results.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

folder = Path(sys.argv[1])
torch.manual_seed(0)


class Calls(nn.Module):
    def __init__(self, *functions: Callable) -> None:
        super().__init__()
        self.functions = functions
        self.layers = nn.ModuleList(f for f in functions if isinstance(f, nn.Module))

    def forward(self, x: torch.Tensor) -> tuple:
        return tuple(function(x) for function in self.functions)


def export(name: str, module: nn.Module, shape: tuple) -> None:
    x = torch.randn(3, *shape)
    program = torch.export.export(module.eval(), (x[:2].clone(),), dynamic_shapes=({0: torch.export.Dim("n", max=9)},))
    torch.export.save(program, folder / f"{name}.pt2")
    np.savez(folder / f"{name}.in.npz", x.numpy())
    np.savez(folder / f"{name}.out.npz", *(result.detach().numpy() for result in module(x)))


def changes_a_view(x: torch.Tensor) -> torch.Tensor:
    y = x + 1
    y[:, 0].zero_()
    return y


export("tiny", Calls(nn.Linear(2, 2), lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))), (2,))
export("unconvertible", Calls(torch.lgamma, torch.digamma), (2,))
export("aliasing", Calls(changes_a_view), (2,))
layers = Calls(
    nn.Sequential(nn.Conv2d(4, 6, 3, 2, 1, groups=2), nn.BatchNorm2d(6), nn.ReLU(inplace=True)),
    nn.Conv2d(4, 2, (2, 3), padding="same", dilation=(1, 2)),
    nn.Conv2d(4, 2, 3, padding=1, padding_mode="reflect"),
    nn.ConvTranspose2d(4, 2, 3, 2, 1, output_padding=1),
    nn.MaxPool2d(3, 2, 1, ceil_mode=True),
    nn.AvgPool2d(3, 2, 1),
    nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    nn.AdaptiveAvgPool2d((3, 2)),
    nn.Upsample(scale_factor=1.5),
    nn.Upsample((5, 9), mode="bilinear"),
    nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
    nn.GroupNorm(2, 4),
    nn.InstanceNorm2d(4),
    nn.LayerNorm((6, 8)),
    nn.RMSNorm(8),
    nn.PReLU(4),
    nn.PixelShuffle(2),
    nn.Sequential(nn.Flatten(1, 2), nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)),
    lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
    lambda x: F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True, scale=0.3),
    lambda x: torch.einsum("bcij,bckj->bik", x, x),
)
export("layers", layers, (4, 6, 8))
arithmetic = Calls(
    *(F.silu, F.mish, F.hardswish, F.hardsigmoid, F.elu, F.selu, F.leaky_relu, F.relu6, torch.erf, torch.round),
    lambda x: F.gelu(x, approximate="tanh"),
    lambda x: F.softplus(x, 2, 1),
    lambda x: torch.add(x, x.abs().rsqrt(), alpha=0.5),
    lambda x: 1 - x.square().log1p(),
    lambda x: torch.remainder(x, -0.7),
    lambda x: (x * 9).long() // 4,
    lambda x: (x * 9).long() % -4,
    lambda x: (x * 9).long() / 4,
    lambda x: torch.div(x, 0.3, rounding_mode="trunc"),
    lambda x: 2**x,
    lambda x: torch.where((x > 0) & ~(x > 1), x, 0.5),
    lambda x: x.masked_fill(x < 0, -9).log_softmax(1),
    lambda x: x.clamp(max=0.2),
    lambda x: x.mean((1, 2), keepdim=True),
    lambda x: (x > 0).sum(1),
    lambda x: x.max(1).indices,
    lambda x: x.argmin(),
    lambda x: x.logsumexp(-1),
    lambda x: x.cumsum(1),
    lambda x: x.topk(2, 1, largest=False).values,
    lambda x: F.normalize(x, dim=1),
)
export("arithmetic", arithmetic, (4, 6))
movement = Calls(
    lambda x: x.view(x.size(0), -1),
    lambda x: x.unflatten(2, (2, -1)).permute(0, 3, 1, 2),
    lambda x: x[:, None, 1:-1:2, -1],
    lambda x: x[:, :1].expand(-1, 3, -1).squeeze(1),
    lambda x: x.repeat(2, 1, 1, 2),
    lambda x: x.flip(1, 2),
    lambda x: torch.stack(x.chunk(3, 2), -1),
    lambda x: torch.cat(x.split(4, 2)[::-1], 2),
    lambda x: x.unbind(1)[2],
    lambda x: x.gather(2, x.argmax(2, keepdim=True)),
    lambda x: x[:, torch.tensor([3, -1, 0])],
    lambda x: x.triu(1) + torch.ones_like(x).tril(),
    lambda x: torch.arange(x.size(0))[:, None, None] * x,
    lambda x: F.pad(x, (1, -2, 0, 1), value=3),
)
export("movement", movement, (4, 6))


class Harmful:
    def __reduce__(self) -> tuple:
        return os.mkdir, (str(folder / "ran"),)


weight = torch.arange(6.0).reshape(2, 3)
state = {
    "model": {"a.weight": weight, "a.view": weight.t()[1:], "b": weight[0].bfloat16()},
    "epoch": 3,
    "hook": Harmful(),
}
torch.save(state, folder / "zipped.pth")
torch.save(state, folder / "old.pth", _use_new_zipfile_serialization=False)
