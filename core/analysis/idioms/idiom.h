#pragma once

#include "core/analysis/idioms/expression.h"

namespace netwright {

/// Several nodes that spell out what some opset has one operator for. A match says what they compute, but not along
/// which axes or in which types: whoever replaces the nodes checks those.
struct Idiom {
    enum class Kind { LayerNorm, RmsNorm, Gelu, TanhGelu, Silu, HardSwish, Attention, QuantizePair };
    Kind kind = Kind::LayerNorm;
    ExpressionMatch match;
};

/// The largest idiom that ends in this node.
std::optional<Idiom> idiomEndingAt(const Model& model, NodeId last);

/// "LayerNorm", "SiLU".
std::string_view nameOf(Idiom::Kind kind);
Operation operationOf(Idiom::Kind kind);

} // namespace netwright
