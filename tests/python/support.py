import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import netwright
import numpy as np
import onnx.parser
import onnxruntime
from netwright.places import PROGRAM

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "resources" / "examples"
IMAGE = np.random.default_rng(0).standard_normal((2, 3, 64, 64), np.float32)
ENDLESS = """g (float x) => (float y) <bool go = {1}> {
    y = Loop <body = b (int64 i, bool c, float v) => (bool d, float w) { d = Identity(c)  w = Neg(v) }> ("", go, x) }"""


def parse(graph: str) -> netwright.Model:
    return netwright.load(onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18, "ai.onnx.ml" : 3]>' + graph))


def judged(model: netwright.Model, inputs: dict[str, Any]) -> list[Any]:
    """The outputs according to the ONNX Runtime of this process."""
    return onnxruntime.InferenceSession(model.to_bytes()).run(None, inputs)


def command(*words: object) -> str:
    return subprocess.run([PROGRAM, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


def in_new_process(script: str) -> str:
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
