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

enum class OutputNames { Same, Any };

/// Whether two models give outputs of the same names, types, shapes and elements: with either flag, and with named
/// sizes at 2 and at 3. Inputs go by position.
bool computeTheSame(const Model& a, const Model& b, OutputNames names = OutputNames::Same);

/// What ONNX Runtime says against loading and running a model, or nothing.
std::string runtimeErrorOf(const Model& model, bool flag = true);

/// Has ONNX Runtime save a model in its own format.
void writeOrtFile(const Path& source, const Path& target);

} // namespace netwright::test
