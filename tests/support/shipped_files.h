#pragma once

#include "core/formats/json_file.h"
#include "tests/support/models.h"

/// Small files of TensorFlow Lite, PyTorch and the formats for weights.
namespace netwright::test {

/// The tables of a TensorFlow Lite model: y = RELU(FULLY_CONNECTED(x, w)) with w = [[1, 2], [-3, -4]], with a signature
/// and metadata. If quantised, all is int8 with a scale of 0.5.
Json tfLiteTables(bool isQuantized = false);
std::string tfLiteFile(const Json& tables);

/// With the metadata "general.name", and a tensor "blk.0.w" of one Q8_0 block: 0, 0.5, 1 and on.
std::string ggufFile();
/// With one tensor of float32.
std::string safetensorsFile(const std::string& name, const std::vector<float>& numbers);

/// Runs tests/pytorch/write_files.py.
void writeTorchFiles(const Path& folder);

} // namespace netwright::test
