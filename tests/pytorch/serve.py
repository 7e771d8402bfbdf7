"""Runs exported scripts for test_pytorch, in one process since importing torch takes seconds.

A request is a line of JSON that names a folder with model.py and inputs.npz. The results go to outputs.npz there.
"""

import json
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np
import torch


def losses(model: torch.nn.Module, inputs: list[torch.Tensor]) -> list[float]:
    """Before and after one small step of gradient descent."""
    optimiser = torch.optim.SGD(model.parameters(), lr=1.0)
    before = torch.nn.functional.cross_entropy(model(*inputs), torch.zeros(len(inputs[0]), dtype=torch.long))
    before.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1e-2)
    optimiser.step()
    after = torch.nn.functional.cross_entropy(model(*inputs), torch.zeros(len(inputs[0]), dtype=torch.long))
    return [before.item(), after.item()]


def answer(folder: Path, trains: bool) -> dict[str, Any]:
    model = runpy.run_path(str(folder / "model.py"))["load"]()
    inputs = [torch.from_numpy(array) for array in np.load(folder / "inputs.npz").values()]
    with torch.no_grad():
        results = model(*inputs)
    outputs = results if isinstance(results, tuple) else (results,)
    np.savez(folder / "outputs.npz", *[output.numpy() for output in outputs if not output.is_meta])
    return {
        "trainable": sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad),
        "devices": " ".join(str(output.device) for output in outputs),
        "losses": losses(model, inputs) if trains else [],
    }


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(Path(request["folder"]), request["trains"])
    except Exception:
        reply = {"error": traceback.format_exc()}
    print(json.dumps(reply), flush=True)
