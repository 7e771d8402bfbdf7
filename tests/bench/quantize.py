"""ONNX Runtime's static quantiser, as the benchmark's baseline. usage: quantize.py MODEL SAMPLES OUT"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

source, samples, target = map(Path, sys.argv[1:])


class Samples(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self.files = iter(sorted(samples.glob("*.npz")))

    def get_next(self) -> dict | None:
        file = next(self.files, None)
        return file and dict(np.load(file))


# Scales by channel need opset 13, and the runtime folds constants and BatchNormalization.
model = onnx.load(source)
model.ir_version = max(model.ir_version, 7)
weights = {weight.name for weight in model.graph.initializer}
inputs = [port for port in model.graph.input if port.name not in weights]
del model.graph.input[:]
model.graph.input.extend(inputs)
opset = max(entry.version for entry in model.opset_import if entry.domain == "")
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = str(target)
onnxruntime.InferenceSession(onnx.version_converter.convert_version(model, max(opset, 13)).SerializeToString(), options)
try:
    quantization.quantize_static(onnx.load(target), target, Samples(), per_channel=True)
except ValueError:
    # It cannot give some biases a scale for each channel.
    quantization.quantize_static(onnx.load(target), target, Samples())
