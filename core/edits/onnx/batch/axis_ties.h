#pragma once

#include "core/graph/onnx/operands.h"

namespace netwright::batch {

/// The axes along which an operator treats each position on its own, so that they may hold a batch. Axes of its inputs
/// and outputs that run together have the same label.
struct AxisTies {
    static constexpr int none = -1;
    using Labels = std::vector<int>;

    /// A slot or an axis that is left out has no label.
    std::vector<Labels> inputs;
    std::vector<Labels> outputs;
    /// The inputs that are broadcast where their length is 1.
    std::vector<std::size_t> broadcast;
    /// The inputs whose elements do not matter.
    std::vector<std::size_t> ignored;
    /// It works on each element of its first input, whatever the rank. There are no labels then.
    bool isUnary = false;
    /// Labels count from the last axis, so that a further one at the front has one too.
    bool alignsAtEnd = false;
};

/// Nothing for an operator that is not known. Gives up as Operands does if ranks or axes are not known.
std::optional<AxisTies> tiesOf(const onnx_format::Operands& node);

} // namespace netwright::batch
