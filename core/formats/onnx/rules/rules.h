#pragma once

#include "core/graph/abilities.h"
#include "core/graph/onnx/operands.h"

/// What Netwright knows of ONNX's operators beyond onnx's own schemas and inference.
namespace netwright::onnx_format {

OperatorKind kindOfOperator(const Operator& op);

/// Adds formulas to the shapes that onnx has found. Where the runtime makes other sizes than those, it puts the
/// runtime's in their place and returns a sentence that says so.
std::string inferSizes(const Operands& node, std::vector<Fact>& outputs);
/// Adds the elements of a small result.
void inferElements(const Operands& node, std::vector<Fact>& outputs);
/// Sizes that do not fit, which onnx does not look for.
std::string findKernelConflict(const Operands& node);

/// A Reshape that runs for only one value of a dynamic dimension.
std::string findBakedSize(const Operands& node);

Formula broadcast(const Formula& a, const Formula& b);
Formulas broadcast(Formulas a, Formulas b);
Formulas shapeOfProduct(Formulas a, Formulas b);
/// Of a convolution or a pool over an input with its channels first. A pool has no weights.
Formulas shapeAfterWindows(const Operands& node, Formulas input, const Formulas& weights = {});

std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type& result);
std::optional<std::int64_t> countRounds(const InferenceRequest& request);

ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results);
std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                         const CountKept& kept);

} // namespace netwright::onnx_format
