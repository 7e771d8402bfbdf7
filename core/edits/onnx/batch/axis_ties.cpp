#include "core/edits/onnx/batch/axis_ties.h"

#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace netwright::batch {
namespace {

using onnx_format::axisIn;
using onnx_format::firstNumbers;
using onnx_format::Operands;
using Labels = AxisTies::Labels;
constexpr int none = AxisTies::none;

std::size_t rankAt(const Operands& node, std::size_t slot) {
    const Type& type = node.fact(slot).type;
    return (type.contents.empty() ? type : type.contents.front()).shape.value().size();
}

Labels counting(std::size_t rank, std::size_t first = 0) {
    return {std::from_range, std::views::iota(static_cast<int>(first), static_cast<int>(first + rank))};
}

Labels fromTheEnd(std::size_t rank) {
    return {std::from_range, counting(rank) | std::views::reverse};
}

Labels unlabelled(Labels labels, const Formulas& axes) {
    for (const Formula& axis : axes)
        labels[axisIn(labels.size(), axis)] = none;
    return labels;
}

Labels withoutGaps(Labels labels) {
    std::erase(labels, none);
    return labels;
}

/// From the first input to all outputs.
AxisTies passing(const Operands& node, const Labels& labels) {
    return {{labels}, std::vector(node.outputCount(), labels)};
}

AxisTies along(const Operands& node, const Formulas& axes) {
    return passing(node, unlabelled(counting(rankAt(node, 0)), axes));
}

AxisTies alongAllFrom(const Operands& node, std::int64_t axis) {
    return passing(node, counting(axisIn(rankAt(node, 0), axis)));
}

AxisTies unary(const Operands&) {
    return {.isUnary = true};
}

AxisTies broadcasting(const Operands& node, std::vector<std::size_t> slots) {
    AxisTies ties{.inputs = std::vector<Labels>(node.count()), .alignsAtEnd = true};
    std::erase_if(slots, [&](std::size_t slot) { return !node.has(slot); });
    std::size_t rank = 0;
    for (const std::size_t slot : slots) {
        ties.inputs[slot] = fromTheEnd(rankAt(node, slot));
        rank = std::max(rank, rankAt(node, slot));
    }
    ties.outputs.assign(node.outputCount(), fromTheEnd(rank));
    ties.broadcast = std::move(slots);
    return ties;
}

AxisTies elementwise(const Operands& node) {
    if (node.count() == 2 && !node.fact(0).type.shape && rankAt(node, 1) == 0)
        return unary(node);
    AxisTies ties = broadcasting(node, {std::from_range, std::views::iota(0UZ, node.count())});
    // Before opset 7, the second input was fitted to the first at a given axis.
    if (node.attribute("broadcast") && node.attribute("axis"))
        ties.inputs.at(1).assign_range(ties.inputs[0] | std::views::drop(node.integer("axis", 0)) |
                                       std::views::take(ties.inputs[1].size()));
    return ties;
}

AxisTies quantization(const Operands& node) {
    if (productOf(node.shape(1)) == 1)
        return unary(node);
    // Scales for blocks have all the axes of the data.
    AxisTies ties = along(node, {node.integer("axis", 1)});
    if (node.shape(1).size() > 1)
        ties.inputs.resize(node.count(), ties.inputs.front());
    return ties;
}

AxisTies softmax(const Operands& node) {
    const std::int64_t opset = node.domain().empty() ? node.opset() : node.integer("opset", 13);
    if (opset < 13)
        return alongAllFrom(node, node.integer("axis", node.domain().empty() ? 1 : -1));
    return along(node, {node.integer("axis", -1)});
}

AxisTies batchNormalization(const Operands& node) {
    const bool trains = node.integer("training_mode", 0) != 0 || (node.opset() < 14 && node.outputCount() > 1);
    return trains ? AxisTies{} : AxisTies{{{0}}, {{0}}};
}

AxisTies reduction(const Operands& node) {
    const std::size_t rank = rankAt(node, 0);
    Formulas axes = node.op().starts_with("Arg") ? Formulas{node.integer("axis", 0)}
                                                 : node.list("axes", node.domain().empty() ? 1 : SIZE_MAX);
    if (axes.empty() && node.integer("noop_with_empty_axes", 0) == 0)
        axes = firstNumbers(rank);
    const Labels kept = unlabelled(counting(rank), axes);
    return {{kept}, {node.integer("keepdims", 1) != 0 ? kept : withoutGaps(kept)}};
}

AxisTies concat(const Operands& node) {
    const std::size_t first = node.op() == "QLinearConcat" ? 2 : 0;
    const Labels labels = unlabelled(counting(rankAt(node, first)), {node.integer("axis", 1)});
    AxisTies ties{std::vector<Labels>(node.count()), {labels}};
    for (std::size_t slot = first; slot < node.count(); slot += first + 1)
        ties.inputs[slot] = labels;
    return ties;
}

AxisTies transpose(const Operands& node) {
    const std::size_t rank = rankAt(node, 0);
    Labels order;
    for (const Formula& axis : node.list("perm", SIZE_MAX, {std::from_range, fromTheEnd(rank)}))
        order.push_back(static_cast<int>(axisIn(rank, axis)));
    return {{counting(rank)}, {order}};
}

AxisTies unsqueeze(const Operands& node) {
    const Formulas axes = node.list("axes", 1);
    const Labels result = unlabelled(counting(rankAt(node, 0) + axes.size()), axes);
    return {{withoutGaps(result)}, {result}};
}

AxisTies squeeze(const Operands& node) {
    const Labels kept = unlabelled(counting(rankAt(node, 0)), node.list("axes", 1));
    return {{kept}, {withoutGaps(kept)}};
}

AxisTies pad(const Operands& node) {
    const Formulas pads = node.list("pads", 1, node.list("paddings", SIZE_MAX));
    const Formulas axes = node.list("axes", 3, firstNumbers(rankAt(node, 0)));
    Formulas padded;
    for (std::size_t at = 0; at < axes.size(); ++at)
        if (pads.at(at) != 0 || pads.at(at + axes.size()) != 0)
            padded.push_back(axes[at]);
    return along(node, padded);
}

AxisTies tile(const Operands& node) {
    Formulas repeated;
    for (const auto& [axis, count] : std::views::enumerate(node.wholes(1)))
        if (count != 1)
            repeated.emplace_back(axis);
    return along(node, repeated);
}

AxisTies gather(const Operands& node) {
    const std::size_t rank = rankAt(node, 0);
    const std::int64_t given = node.integer(node.domain().empty() ? "axis" : "gather_axis", 0);
    const auto axis = static_cast<std::ptrdiff_t>(axisIn(rank, given));
    const Labels data = unlabelled(counting(rank), {axis});
    const Labels indices = counting(rankAt(node, 1), rank);
    Labels result = data;
    result.insert_range(result.erase(result.begin() + axis), indices);
    return {{data, indices}, {result}};
}

/// The indices may be shorter than the data on the other axes, which the lengths then show.
AxisTies byElements(const Operands& node) {
    AxisTies ties = along(node, {node.integer("axis", 0)});
    ties.inputs.resize(node.count(), ties.inputs.front());
    // Each index picks on its own from data that all samples share.
    if (const std::size_t rank = rankAt(node, 0); node.op() == "GatherElements") {
        const std::size_t axis = axisIn(rank, node.integer("axis", 0));
        ties.inputs.at(1)[axis] = ties.outputs.at(0)[axis] = static_cast<int>(rank);
    }
    return ties;
}

AxisTies byTuples(const Operands& node) {
    const auto shared = static_cast<std::size_t>(node.integer("batch_dims", 0));
    const Formulas tuples = node.shape(1);
    const std::size_t indexed = shared + tuples.at(tuples.size() - 1).number().value();
    Labels data = counting(rankAt(node, 0));
    Labels indices = counting(tuples.size() - 1, data.size());
    for (std::size_t axis = 0; axis < indexed; ++axis)
        if (axis < shared)
            indices.at(axis) = data.at(axis);
        else
            data.at(axis) = none;
    Labels picked = indices;
    picked.append_range(data | std::views::drop(indexed));
    if (node.op() == "GatherND")
        return {{data, indices}, {picked}};
    return {{data, indices, picked}, {data}};
}

AxisTies oneHot(const Operands& node) {
    const Labels result = unlabelled(counting(rankAt(node, 0) + 1), {node.integer("axis", -1)});
    return {{withoutGaps(result)}, {result}};
}

AxisTies product(const Operands& node) {
    constexpr int rows = 1;
    constexpr int columns = 0;
    const std::size_t second = node.op() == "QLinearMatMul" || node.op() == "QGemm" ? 3 : 1;
    if (node.integer("transBatchA", 0) != 0 || node.integer("transBatchB", 0) != 0)
        return {};
    Labels a = fromTheEnd(rankAt(node, 0));
    Labels b = fromTheEnd(rankAt(node, second));
    Labels result = fromTheEnd(std::max({a.size(), b.size(), 2UZ}));
    std::erase_if(result,
                  [&](int label) { return (label == rows && a.size() < 2) || (label == columns && b.size() < 2); });
    a.at(a.size() - 1) = none;
    b.at(b.size() < 2 ? 0 : b.size() - 2) = none;
    if (a.size() > 1 && node.integer("transA", 0) != 0)
        std::swap(a[a.size() - 2], a.back());
    if (b.size() > 1 && node.integer("transB", 0) != 0)
        std::swap(b[b.size() - 2], b.back());
    AxisTies ties{std::vector<Labels>(node.count()), {result}, {0, second}};
    ties.inputs[0] = a;
    ties.inputs[second] = b;
    if (const std::size_t added = 2 * second; node.op().ends_with("Gemm") && node.has(added)) {
        ties.inputs[added] = fromTheEnd(rankAt(node, added));
        ties.broadcast.push_back(added);
    }
    return ties;
}

AxisTies einsum(const Operands& node) {
    std::vector<Labels> labels = onnx_format::einsumLabelsOf(node);
    // A label that one input has twice takes a diagonal.
    for (Labels& one : labels)
        for (const int label : Labels(one))
            if (std::ranges::count(one, label) > 1)
                std::ranges::replace(one, label, none);
    return {
        {labels.begin(), labels.end() - 1}, {labels.back()}, {std::from_range, std::views::iota(0UZ, node.count())}};
}

AxisTies splitToSequence(const Operands& node) {
    AxisTies ties = along(node, {node.integer("axis", 0)});
    if (!node.has(1) && node.integer("keepdims", 1) == 0)
        ties.outputs = {withoutGaps(ties.inputs.front())};
    return ties;
}

AxisTies concatFromSequence(const Operands& node) {
    // Inference often loses the rank of a sequence's items, which an axis from the front does not need.
    constexpr std::size_t ampleRank = 16;
    const std::int64_t axis = node.integer("axis", 0);
    const bool stacks = node.integer("new_axis", 0) != 0;
    const Labels result = unlabelled(counting(axis >= 0 ? ampleRank : rankAt(node, 0) + (stacks ? 1 : 0)), {axis});
    return {{stacks ? withoutGaps(result) : result}, {result}};
}

/// A word for each slot: the axis that holds the batch, with a ? if that is broadcast, or - for none.
AxisTies withBatchAt(std::string_view inputs, std::string_view outputs) {
    AxisTies ties;
    for (const auto& [words, side] : {std::pair(inputs, &ties.inputs), std::pair(outputs, &ties.outputs)})
        for (const std::string& word : split(words, ' ')) {
            if (word.ends_with('?'))
                ties.broadcast.push_back(side->size());
            Labels& labels = side->emplace_back(word == "-" ? 0 : word.front() - '0' + 1, none);
            if (!labels.empty())
                labels.back() = 0;
        }
    return ties;
}

/// A list alone is one sample to these.
AxisTies byFirstAxis(const Operands& node) {
    const std::optional<Shape>& shape = node.fact(0).type.shape;
    return shape && shape->size() < 2 ? AxisTies{} : passing(node, {0});
}

AxisTies recurrent(const Operands& node) {
    return node.integer("layout", 0) != 0 ? withBatchAt("0 - - - 0 0 0", "0 0 0")
                                          : withBatchAt("1 - - - 0 1 1", "2 1 1");
}

AxisTies attention(const Operands& node) {
    if (!node.domain().empty())
        return withBatchAt("0 - - 0 1 0?", "0 1");
    return withBatchAt(node.has(3) && rankAt(node, 3) == 4 ? "0 0 0 0? 0 0 0" : "0 0 0 - 0 0 0", "0 0 0 0");
}

AxisTies rotaryEmbedding(const Operands& node) {
    if (node.domain().empty())
        return withBatchAt(node.has(3) ? "0 - - 0" : "0 0 0", "0");
    return withBatchAt(rankAt(node, 1) == 2 ? "0 0" : "0", "0");
}

AxisTies skipNormalization(const Operands& node) {
    AxisTies ties = broadcasting(node, {0, 1});
    for (Labels& labels : ties.inputs)
        std::ranges::replace(labels, 0, none);
    return ties;
}

AxisTies featureExtractor(const Operands& node) {
    // From a list, it makes one row of all that it picks.
    if (rankAt(node, 0) == 1 && rankAt(node, 1) == 1)
        return withBatchAt("- 0", "1");
    return along(node, {-1});
}

using TieRule = std::function<AxisTies(const Operands&)>;

class TieRules {
public:
    TieRules() {
        addElementwise();
        addAlongAxes();
        addMovements();
        addLayers();
    }

    const TieRule* find(const std::string& op) const { return m_rules.contains(op) ? &m_rules.at(op) : nullptr; }

private:
    void add(std::string_view operators, const TieRule& rule) {
        for (const std::string& op : split(operators, ' '))
            m_rules.emplace(op, rule);
    }

    void add(std::string_view operators, std::string_view inputs, std::string_view outputs) {
        add(operators, [inputs, outputs](const Operands&) { return withBatchAt(inputs, outputs); });
    }

    void addElementwise() {
        add("Abs Acos Acosh Affine Asin Asinh Atan Atanh Bernoulli Binarizer BitCast BitwiseNot Cast CategoryMapper "
            "Ceil Celu Clip Cos Cosh Dropout Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN "
            "LabelEncoder LeakyRelu Log MemcpyFromHost MemcpyToHost Mish MurmurHash3 Neg Not Optional "
            "OptionalGetElement ParametricSoftplus QLinearLeakyRelu QLinearSigmoid QuickGelu RandomNormalLike "
            "RandomUniformLike Reciprocal RegexFullMatch Relu Round Scale ScaledTanh Selu SequenceAt SequenceErase "
            "Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu",
            unary);
        add("CastLike", [](const Operands&) { return AxisTies{.ignored = {1}, .isUnary = true}; });
        add("OptionalHasElement SequenceLength", [](const Operands&) { return AxisTies{.ignored = {0}}; });
        add("Add And BiasAdd BiasGelu BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal FastGelu Greater "
            "GreaterOrEqual Less LessOrEqual Max Mean Min Mod Mul Or PRelu Pow StringConcat Sub Sum Where Xor",
            elementwise);
        add("QLinearAdd QLinearMul", [](const Operands& node) { return broadcasting(node, {0, 3}); });
        add("QLinearWhere", [](const Operands& node) { return broadcasting(node, {0, 1, 4}); });
        add("DequantizeLinear QuantizeLinear", quantization);
        // These take their scale from the range of all samples.
        add("DynamicQuantizeLinear DynamicQuantizeLSTM DynamicQuantizeMatMul", "", "");
        add("Compress NonZero Unique", "", "");
    }

    void addAlongAxes() {
        add("Hardmax LogSoftmax QLinearSoftmax Softmax", softmax);
        add("LayerNormalization RMSNormalization SimplifiedLayerNormalization",
            [](const Operands& node) { return alongAllFrom(node, node.integer("axis", -1)); });
        add("SkipLayerNormalization SkipSimplifiedLayerNormalization", skipNormalization);
        add("BatchNormalization", batchNormalization);
        add("LpNormalization TopK", [](const Operands& node) { return along(node, {node.integer("axis", -1)}); });
        add("Split", [](const Operands& node) { return along(node, {node.integer("axis", 0)}); });
        add("CumProd CumSum", [](const Operands& node) { return along(node, node.wholes(1)); });
        add("MeanVarianceNormalization",
            [](const Operands& node) { return along(node, node.list("axes", SIZE_MAX, {0})); });
        add("Det Inverse Trilu", [](const Operands& node) { return alongAllFrom(node, -2); });
        add("BiasSplitGelu Imputer MatMulBnb4 MatMulNBits Scaler",
            [](const Operands& node) { return along(node, {-1}); });
        add("DFT", [](const Operands& node) {
            return along(node, {node.list("axis", 2, {node.opset() < 20 ? 1 : -2}).at(0), -1});
        });
        add("ArgMax ArgMin QLinearReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
            "ReduceMin ReduceProd ReduceSum ReduceSumSquare",
            reduction);
        add("ArrayFeatureExtractor", featureExtractor);
        add("OneHotEncoder StringSplit", [](const Operands& node) { return passing(node, counting(rankAt(node, 0))); });
    }

    void addMovements() {
        add("Concat QLinearConcat", concat);
        add("Transpose", transpose);
        add("Unsqueeze", unsqueeze);
        add("Squeeze", squeeze);
        add("Pad", pad);
        add("Tile", tile);
        add("Gather GatherBlockQuantized", gather);
        add("GatherElements Scatter ScatterElements", byElements);
        add("GatherND ScatterND", byTuples);
        add("OneHot", oneHot);
        add("SplitToSequence", splitToSequence);
        add("ConcatFromSequence", concatFromSequence);
        add("ReverseSequence", [](const Operands& node) {
            return node.integer("batch_axis", 1) == 0 ? withBatchAt("0 0", "0") : withBatchAt("1 0", "1");
        });
    }

    void addLayers() {
        add("FusedGemm FusedMatMul Gemm GemmFastGelu MatMul MatMulInteger MatMulIntegerToFloat QGemm QLinearMatMul "
            "TransposeMatMul",
            product);
        add("Einsum", einsum);
        add("Col2Im Conv ConvInteger ConvTranspose Crop DepthToSpace GroupNorm GroupNormalization ImageScaler "
            "InstanceNormalization LRN LinearClassifier LinearRegressor Multinomial NhwcConv NhwcMaxPool Normalizer "
            "QLinearAveragePool QLinearConv QLinearGlobalAveragePool STFT SVMClassifier SVMRegressor SpaceToDepth "
            "TfIdfVectorizer TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor ZipMap",
            byFirstAxis);
        // MaxPool's indices count through the whole batch.
        add("AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool",
            [](const Operands&) { return AxisTies{{{0, 1}}, {{0, 1}}}; });
        add("FeatureVectorizer",
            [](const Operands& node) { return AxisTies{std::vector(node.count(), Labels{0}), {{0}}}; });
        add("FusedConv NhwcFusedConv", "0 - - 0", "0");
        add("DeformConv", "0 - 0 - 0", "0");
        add("GridSample", "0 0", "0");
        add("TensorScatter", "0 0 0", "0");
        add("NonMaxSuppression", "0 0", "0");
        add("EfficientNMS_TRT", "0 0 0?", "0 0 0 0");
        add("GRU LSTM RNN", recurrent);
        add("Attention", attention);
        add("RotaryEmbedding", rotaryEmbedding);
        add("QAttention", "0 - - - - 0 - - 1", "0 1");
        add("MultiHeadAttention", "0 0 0 - 0 0? 0 0", "0 0 0 0");
        add("GroupQueryAttention", "0 0 0 0 0 0 - - - 0 0?", "0 0 0 0");
        add("EmbedLayerNormalization", "0 0 - - - - - 0 0?", "0 0 0");
        add("QEmbedLayerNormalization", "0 0 - - - - - 0", "0 0");
    }

    std::unordered_map<std::string, TieRule> m_rules;
};

} // namespace

std::optional<AxisTies> tiesOf(const Operands& node) {
    static const TieRules rules;
    const std::string& domain = node.domain();
    const TieRule* rule =
        domain.empty() || domain == "ai.onnx.ml" || domain == "com.microsoft" ? rules.find(node.op()) : nullptr;
    return rule ? std::optional((*rule)(node)) : std::nullopt;
}

} // namespace netwright::batch
