#include "core/base/text.h"
#include "core/formats/onnx/operands.h"

#include <set>

namespace netwright::onnx_format {
namespace {

/// The type of an input, with another last size.
Fact withLastSize(Type type, const Formula& size) {
    type.shape.value().at(type.shape->size() - 1) = size.dim();
    return {std::move(type)};
}

std::vector<Fact> outputsOf(const Operands& node) {
    static const std::set<std::string> shapeKeepers(
        std::from_range, split("BiasAdd BiasGelu BiasSoftmax FastGelu Gelu GroupNorm LayerNormalization QuickGelu "
                               "RotaryEmbedding SimplifiedLayerNormalization",
                               ' '));
    const std::string& op = node.op();
    const Type& first = node.fact(0).type;
    if (shapeKeepers.contains(op))
        return {{first}};
    if (op == "SkipLayerNormalization" || op == "SkipSimplifiedLayerNormalization")
        return {{first}, {}, {}, {first}};
    if (op == "MatMulNBits")
        return {withLastSize(first, node.integer("N", -1) < 0 ? Formula() : node.integer("N", 0))};
    if (op == "Attention")
        return {
            withLastSize(first, node.list("qkv_hidden_sizes", SIZE_MAX, Formulas(3, node.shape(1).at(1) / 3)).at(2))};
    if (op == "GroupQueryAttention" && node.has(1))
        return {{first}};
    if (op == "MultiHeadAttention" && node.shape(0).size() == 3 && node.shape(2).size() == 3)
        return {withLastSize(first, node.shape(2).back())};
    if (op == "EmbedLayerNormalization") {
        Type embedded = node.fact(2).type;
        embedded.shape = {first.shape.value().at(0), first.shape->at(1), embedded.shape.value().at(1)};
        return {{embedded}, {{Type::Kind::Tensor, ElementType::Int32, Shape{first.shape->front()}}}, {embedded}};
    }
    std::vector<Fact> outputs;
    if (op == "FusedConv")
        inferSizes(node, outputs = {{withoutShape(first)}});
    return outputs;
}

} // namespace

std::vector<Fact> inferContrib(const Operands& node) {
    std::vector<Fact> outputs;
    attempt([&] { outputs = outputsOf(node); });
    return outputs;
}

} // namespace netwright::onnx_format
