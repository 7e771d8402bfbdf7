// The types and shapes of the results of ONNX Runtime's own operators.
#include "core/base/text.h"
#include "core/formats/onnx/rules/contrib.h"
#include "core/formats/onnx/rules/rules.h"

#include <algorithm>
#include <ranges>

namespace netwright::onnx_format {
namespace {

using Facts = std::vector<Fact>;

ElementType elementAt(const Operands& node, std::size_t slot) {
    return node.fact(slot).type.element;
}

/// The element type is known even where the shape cannot be worked out.
template <class ShapeRule>
Fact tensorOf(ElementType element, const ShapeRule& rule) {
    Fact fact{{Type::Kind::Tensor, element}};
    attempt([&] { fact.type.shape = shapeOf(rule()); });
    return fact;
}

Fact shapedLike(const Operands& node, std::size_t slot, ElementType element) {
    return {{Type::Kind::Tensor, element, node.fact(slot).type.shape}};
}

Formulas withLast(Formulas shape, const Formula& size) {
    shape.at(shape.size() - 1) = size;
    return shape;
}

Formula lastOf(const Formulas& shape) {
    return shape.at(shape.size() - 1);
}

Formula sizeAttribute(const Operands& node, std::string_view name) {
    return node.list(name, SIZE_MAX).at(0);
}

/// One side of a product, once its transpositions are done.
Formulas factorOf(const Operands& node, std::size_t slot, const std::string& side) {
    Formulas shape = node.shape(slot);
    if (shape.size() > 2 && node.integer("transBatch" + side, 0) != 0)
        std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
    if (shape.size() > 1 && node.integer("trans" + side, 0) != 0)
        std::swap(shape[shape.size() - 2], shape.back());
    return shape;
}

Facts productWith(const Operands& node, std::size_t second, ElementType element) {
    return {tensorOf(element, [&] { return shapeOfProduct(factorOf(node, 0, "A"), factorOf(node, second, "B")); })};
}

Formulas withChannelsFirst(Formulas shape) {
    if (shape.size() > 2)
        std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
    return shape;
}

/// Convolutions and pools, with the channels first or last.
Facts windowed(const Operands& node) {
    const bool hasChannelsLast = node.op().starts_with("Nhwc") || node.integer("channels_last", 0) != 0;
    return {tensorOf(elementAt(node, 0), [&] {
        Formulas shape = hasChannelsLast ? withChannelsFirst(node.shape(0)) : node.shape(0);
        if (node.op() == "QLinearGlobalAveragePool")
            std::ranges::fill(shape | std::views::drop(2), Formula(1));
        else if (node.op() == "NhwcConv")
            shape = shapeAfterWindows(node, shape, withChannelsFirst(node.shape(1)));
        else if (node.op().ends_with("Conv"))
            shape = shapeAfterWindows(node, shape, node.shape(node.op() == "QLinearConv" ? 3 : 1));
        else
            shape = shapeAfterWindows(node, shape);
        if (hasChannelsLast && shape.size() > 2)
            std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
        return shape;
    })};
}

Facts quantizedConcat(const Operands& node) {
    return {tensorOf(elementAt(node, 1), [&] {
        Formulas shape = node.shape(2);
        const std::size_t axis = axisIn(shape.size(), sizeAttribute(node, "axis"));
        for (std::size_t slot = 5; slot < node.count(); slot += 3)
            shape[axis] = shape[axis] + node.shape(slot).at(axis);
        return shape;
    })};
}

Facts quantizedReduction(const Operands& node) {
    return {tensorOf(node.op() == "ReduceSumInteger" ? ElementType::Int32 : elementAt(node, 0), [&] {
        const Formulas input = node.shape(0);
        std::vector<bool> isReduced(input.size());
        for (const Formula& axis : node.list("axes", SIZE_MAX))
            isReduced[axisIn(input.size(), axis)] = true;
        Formulas shape;
        for (std::size_t axis = 0; axis < input.size(); ++axis)
            if (!isReduced[axis] || node.integer("keepdims", 1) != 0)
                shape.push_back(isReduced[axis] ? Formula(1) : input[axis]);
        return shape;
    })};
}

Facts quantizedGather(const Operands& node) {
    return {tensorOf(elementAt(node, 2), [&] {
        Formulas shape = node.shape(0);
        // A byte may hold several codes.
        if (elementAt(node, 0) == ElementType::UInt8)
            shape = withLast(shape, lastOf(shape) * 8 / node.integer("bits", 4));
        const auto axis = static_cast<std::ptrdiff_t>(axisIn(shape.size(), node.integer("gather_axis", 0)));
        shape.insert_range(shape.erase(shape.begin() + axis), node.shape(1));
        return shape;
    })};
}

Facts quantizedLstm(const Operands& node) {
    const auto state = [&] {
        return Formulas{node.shape(1).at(0), node.shape(0).at(1), sizeAttribute(node, "hidden_size")};
    };
    const Fact all = tensorOf(elementAt(node, 0), [&] {
        Formulas shape = state();
        shape.insert(shape.begin(), node.shape(0).at(0));
        return shape;
    });
    return {all, tensorOf(elementAt(node, 0), state), tensorOf(elementAt(node, 0), state)};
}

Facts embedding(const Operands& node) {
    const ElementType element = node.op().starts_with('Q') ? ElementType::Float32 : elementAt(node, 2);
    const Fact embedded =
        tensorOf(element, [&] { return Formulas{node.shape(0).at(0), node.shape(0).at(1), node.shape(2).at(1)}; });
    return {embedded, tensorOf(ElementType::Int32, [&] { return Formulas{node.shape(0).at(0)}; }), embedded};
}

/// The kinds of attention that make their own queries, keys and values, and keep one cache for both.
Facts projectingAttention(const Operands& node) {
    const ElementType element = elementAt(node, node.op() == "QAttention" ? 2 : 0);
    const auto hidden = [&] { return node.list("qkv_hidden_sizes", SIZE_MAX, Formulas(3, node.shape(1).at(1) / 3)); };
    const auto present = [&] {
        const std::size_t past = node.op() == "QAttention" ? 8 : 4;
        const Formula heads = sizeAttribute(node, "num_heads");
        const Formulas input = node.shape(0);
        Formulas shape = node.has(past) ? node.shape(past) : Formulas{2, input.at(0), heads, 0, hidden().at(1) / heads};
        if (node.integer("past_present_share_buffer", 0) == 0)
            shape.at(3) = shape.at(3) + input.at(1);
        return shape;
    };
    return {tensorOf(element, [&] { return withLast(node.shape(0), hidden().at(2)); }), tensorOf(element, present)};
}

Facts multiHeadAttention(const Operands& node) {
    const bool isForOneToken = node.op() == "DecoderMaskedMultiHeadAttention";
    const auto result = [&] {
        const Formulas query = node.shape(0);
        // Five axes hold queries, keys and values head by head, and four hold values that are split into heads.
        const Formulas values = node.has(2) ? node.shape(2) : query;
        const Formula width = values.size() == 5              ? values[2] * values[4]
                              : values.size() == 4            ? values[1] * values[3]
                              : isForOneToken && !node.has(1) ? values.at(2) / 3
                                                              : values.at(2);
        return Formulas{query.at(0), query.at(1), width};
    };
    const auto present = [&](std::size_t given, std::size_t past) {
        return tensorOf(elementAt(node, 0), [&] {
            if (node.has(past) && (isForOneToken || node.has(8)))
                return node.shape(past);
            const Formula heads = sizeAttribute(node, "num_heads");
            Formulas shape = node.shape(given);
            if (shape.size() == 3)
                shape = {shape[0], heads, shape[1], shape[2] / heads};
            shape.at(2) = shape.at(2) + (node.has(past) ? node.shape(past).at(2) : 0);
            return shape;
        });
    };
    return {tensorOf(elementAt(node, 0), result), present(1, isForOneToken ? 5 : 6), present(2, isForOneToken ? 6 : 7)};
}

Facts groupedAttention(const Operands& node) {
    const auto headSize = [&] {
        const Formula heads = sizeAttribute(node, "num_heads");
        return lastOf(node.shape(0)) / (node.has(1) ? heads : heads + 2 * sizeAttribute(node, "kv_num_heads"));
    };
    // Whether the cache grows or is written in place is only decided in the run.
    const Fact present = tensorOf(elementAt(node, 0), [&] {
        return node.op() == "GroupQueryAttention"
                   ? Formulas{node.shape(0).at(0), sizeAttribute(node, "kv_num_heads"), Formula(), headSize()}
                   : node.shape(3);
    });
    return {tensorOf(elementAt(node, 0),
                     [&] { return withLast(node.shape(0), sizeAttribute(node, "num_heads") * headSize()); }),
            present, present};
}

Facts packedAttention(const Operands& node) {
    return {tensorOf(elementAt(node, 0), [&] {
        const Formulas query = node.shape(0);
        return Formulas{query.at(0), query.size() == 4 ? query[1] * query[3] : node.shape(2).at(1)};
    })};
}

Facts withoutPadding(const Operands& node) {
    using enum ElementType;
    return {tensorOf(elementAt(node, 0), [&] { return Formulas{Formula(), node.shape(0).at(2)}; }),
            tensorOf(Int32, [&] { return Formulas{node.shape(0).at(0), node.shape(0).at(1)}; }),
            tensorOf(Int32, [&] { return Formulas{node.shape(0).at(0) + 1}; }),
            {Type::tensor(Int32, {1})}};
}

Facts generated(const Operands& node) {
    return {tensorOf(ElementType::Int32, [&] {
        Formulas shape{node.shape(0).at(0), node.wholes(1).at(0)};
        if (node.op().ends_with("BeamSearch"))
            shape.insert(shape.begin() + 1, node.wholes(4).at(0));
        return shape;
    })};
}

using ContribRule = Facts (*)(const Operands&);

class ContribRules {
public:
    ContribRules() {
        addShapeKeepers();
        addProducts();
        addQuantized();
        addTransformers();
    }

    ContribRule find(const std::string& op) const { return m_rules.contains(op) ? m_rules.at(op) : nullptr; }

private:
    using enum ElementType;

    void add(std::string_view operators, ContribRule rule) {
        for (const std::string& op : split(operators, ' '))
            m_rules.emplace(op, rule);
    }

    void addShapeKeepers() {
        add("Affine BiasAdd BiasDropout BiasGelu BiasSoftmax BitmaskBiasDropout BitmaskDropout DecoderAttention "
            "FastGelu Gelu GroupNorm ImageScaler Inverse LongformerAttention MeanVarianceNormalization MemcpyFromHost "
            "MemcpyToHost MoE ParametricSoftplus QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QMoE QOrderedGelu "
            "QOrderedLayerNormalization QOrderedLongformerAttention QuickGelu RotaryEmbedding SampleOp Scale "
            "ScaledTanh ThresholdedRelu Trilu",
            [](const Operands& node) { return Facts{{node.fact(0).type}}; });
        add("LayerNormalization SimplifiedLayerNormalization",
            [](const Operands& node) { return Facts{shapedLike(node, 0, elementAt(node, 1))}; });
        add("SkipLayerNormalization SkipSimplifiedLayerNormalization",
            [](const Operands& node) { return Facts{{node.fact(0).type}, {}, {}, {node.fact(0).type}}; });
        add("SkipGroupNorm", [](const Operands& node) { return Facts(2, {node.fact(0).type}); });
        add("GemmaRotaryEmbedding",
            [](const Operands& node) { return Facts{{node.fact(1).type}, {node.fact(3).type}}; });
        add("NGramRepeatBlock", [](const Operands& node) { return Facts{{node.fact(1).type}}; });
    }

    void addProducts() {
        add("FusedGemm FusedMatMul FusedMatMulActivation GemmFastGelu TransposeMatMul DynamicQuantizeMatMul",
            [](const Operands& node) { return productWith(node, 1, elementAt(node, 0)); });
        add("MatMulIntegerToFloat", [](const Operands& node) { return productWith(node, 1, elementAt(node, 2)); });
        add("MatMulInteger16", [](const Operands& node) { return productWith(node, 1, Int32); });
        add("QOrderedMatMul", [](const Operands& node) { return productWith(node, 2, Int8); });
        add("GemmFloat8", [](const Operands& node) {
            return productWith(node, 1, static_cast<ElementType>(node.integer("dtype", 1)));
        });
        add("QGemm",
            [](const Operands& node) { return productWith(node, 3, node.has(8) ? elementAt(node, 8) : Float32); });
        add("MatMulNBits MatMulBnb4", [](const Operands& node) {
            const char* width = node.integer("transB", 1) != 0 ? "N" : "K";
            return Facts{
                tensorOf(elementAt(node, 0), [&] { return withLast(node.shape(0), sizeAttribute(node, width)); })};
        });
        add("MatMulFpQ4", [](const Operands& node) {
            return Facts{tensorOf(Float32, [&] { return shapeOfProduct(node.shape(0), node.wholes(2)); })};
        });
        add("CDist", [](const Operands& node) {
            return Facts{
                tensorOf(elementAt(node, 0), [&] { return Formulas{node.shape(0).at(0), node.shape(1).at(0)}; })};
        });
        add("FusedConv NhwcConv NhwcFusedConv NhwcMaxPool QLinearAveragePool QLinearConv QLinearGlobalAveragePool",
            windowed);
    }

    void addQuantized() {
        add("QuantizeLinear",
            [](const Operands& node) { return Facts{shapedLike(node, 0, node.has(2) ? elementAt(node, 2) : UInt8)}; });
        add("DequantizeLinear", [](const Operands& node) { return Facts{shapedLike(node, 0, elementAt(node, 1))}; });
        add("QLinearAdd QLinearMul", [](const Operands& node) {
            return Facts{tensorOf(elementAt(node, 0), [&] { return broadcast(node.shape(0), node.shape(3)); })};
        });
        add("QLinearWhere", [](const Operands& node) {
            return Facts{tensorOf(elementAt(node, 1),
                                  [&] { return broadcast(node.shape(0), broadcast(node.shape(1), node.shape(4))); })};
        });
        add("QLinearConcat", quantizedConcat);
        add("QLinearReduceMean ReduceSumInteger", quantizedReduction);
        add("GatherBlockQuantized", quantizedGather);
        add("DynamicQuantizeLSTM", quantizedLstm);
    }

    void addTransformers() {
        add("EmbedLayerNormalization QEmbedLayerNormalization", embedding);
        add("Attention DecoderMaskedSelfAttention PackedAttention QAttention", projectingAttention);
        add("DecoderMaskedMultiHeadAttention MultiHeadAttention", multiHeadAttention);
        add("GroupQueryAttention PagedAttention SparseAttention", groupedAttention);
        add("PackedMultiHeadAttention", packedAttention);
        add("RemovePadding", withoutPadding);
        add("BeamSearch GreedySearch Sampling WhisperBeamSearch", generated);
        add("RestorePadding", [](const Operands& node) {
            return Facts{tensorOf(elementAt(node, 0), [&] {
                return Formulas{node.shape(1).at(0), node.shape(1).at(1), node.shape(0).at(1)};
            })};
        });
        add("BiasSplitGelu", [](const Operands& node) {
            return Facts{
                tensorOf(elementAt(node, 0), [&] { return withLast(node.shape(0), lastOf(node.shape(0)) / 2); })};
        });
        add("RelativePositionBias", [](const Operands& node) {
            return Facts{tensorOf(elementAt(node, 0), [&] {
                return Formulas{1, node.shape(0).at(1), node.wholes(1).at(0), node.wholes(2).at(0)};
            })};
        });
        add("GatedRelativePositionBias", [](const Operands& node) {
            return Facts{tensorOf(elementAt(node, 0), [&] {
                const Formulas tokens = node.shape(node.has(6) ? 6 : 0);
                return Formulas{tokens.at(0), sizeAttribute(node, "num_heads"), tokens.at(1), tokens.at(1)};
            })};
        });
    }

    std::unordered_map<std::string, ContribRule> m_rules;
};

} // namespace

std::vector<Fact> inferContrib(const Operands& node) {
    static const ContribRules rules;
    std::vector<Fact> outputs;
    if (const ContribRule rule = rules.find(node.op()))
        attempt([&] { outputs = rule(node); });
    for (Fact& output : outputs)
        if (output.type.shape)
            std::ranges::replace_if(*output.type.shape, [](const Dim& dim) { return dim.size.value_or(0) < 0; }, Dim{});
    return outputs;
}

} // namespace netwright::onnx_format
