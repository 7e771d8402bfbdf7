#pragma once

#include "core/graph/model.h"

namespace netwright {

/// Operator types with their counts, most frequent first.
using OperatorCounts = std::vector<std::pair<std::string, std::int64_t>>;

OperatorCounts countOperators(const Model& model, std::span<const NodeId> nodes);
/// Those that the file stores in its main graph, with the ones that stand for ports and weights.
OperatorCounts countStoredOperators(const Model& model);

/// The elements of a weight, or of a constant node that stands for one: a layer reads it, or it is a table of floats.
/// Else 0.
std::int64_t parametersIn(const Model& model, ValueId value);

/// Of the whole model, subgraphs and functions included.
std::int64_t countParameters(const Model& model);
/// The same without those in constant nodes.
std::int64_t countWeightElements(const Model& model);

/// Of weights and of the tensors in attributes.
std::int64_t countTensorBytes(const Model& model);

/// Of what these nodes and their subgraphs read, each weight counted once.
std::int64_t parametersOf(const Model& model, std::span<const NodeId> nodes);

/// "opset 17", or "opset 17, com.microsoft 1".
std::string describe(const Opsets& opsets);
/// Its name, with the opsets if it has such things.
std::string describeFormat(const Model& model, std::string_view separator = ", ");

} // namespace netwright
