#pragma once

#include "core/formats/npz.h"
#include "core/graph/formula.h"
#include "core/graph/model.h"

/// ONNX Runtime, as the judge of what a saved model computes.
namespace netwright::test {

/// The elements of each output, on seeded inputs that depend only on their position, type and shape. A named size is
/// 2, and booleans are `flag`.
std::vector<std::vector<double>> run(const Path& file, bool flag = true);

struct Exchange {
    NamedTensors inputs;
    NamedTensors outputs;
};
/// The same run, with what went into it.
Exchange exchangeWith(const Model& model, bool flag = true, const SizeValues& sizes = {});

std::vector<std::vector<std::int64_t>> outputShapes(const Model& model, const SizeValues& sizes = {});

/// Whether two models give the same outputs, with either flag. Their ports may have different names.
bool computeTheSame(const Model& a, const Model& b);

} // namespace netwright::test
