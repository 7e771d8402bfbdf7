#pragma once

#include "core/formats/format.h"

/// Paddle's files of weights. Their records have no names: a combined file is in the order of the weights' names.
namespace netwright::paddle_format {

/// By name.
using Weights = std::map<std::string, TensorPtr>;

/// How a program's weights were stored. With neither, they were not found.
struct WeightFiles {
    std::string combined;
    bool separate = false;
};

/// Replaces tensors that hold only a type and a shape by those from beside the program, or gives them a fault.
WeightFiles readWeights(const Path& program, Weights& weights);

/// The names that a program's combined weights file may have, with the one that a save chooses first.
std::vector<std::string> combinedNamesFor(const Path& program);

/// The program's bytes and, unless all are missing, the weights.
FilePlan planWithWeights(const SaveRequest& request, std::string program, const Weights& weights,
                         const WeightFiles& source);

/// A tensor with no data.
TensorPtr placeholderFor(const Type& type);

} // namespace netwright::paddle_format
