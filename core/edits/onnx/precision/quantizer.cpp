#include "core/edits/onnx/precision/quantizer.h"

#include "core/graph/tensor_data.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <cfloat>
#include <ranges>

namespace netwright {
namespace {

bool isStandardOne(const Operator& op, std::initializer_list<std::string_view> types) {
    return op.domain.empty() && std::ranges::contains(types, std::string_view(op.type));
}

/// int8 with a zero point, so that 0 has a code of its own.
Quantization quantizationFor(Range range) {
    const double lowest = std::min(range.lowest, 0.0);
    const double span = std::max(range.highest, 0.0) - lowest;
    const double scale = static_cast<float>(span > 0 ? std::max<double>(span / 255, FLT_MIN) : 1);
    const double zero = std::clamp(std::rint(-128 - lowest / scale), -128.0, 127.0);
    return {ElementType::Int8, makeTensor(ElementType::Float32, {}, std::array{scale}),
            makeTensor(ElementType::Int8, {}, std::array{zero})};
}

} // namespace

bool isQuantizable(const Operator& op) {
    return isStandardOne(op, {"Conv", "ConvTranspose", "Gemm", "MatMul", "Gather", "LSTM", "GRU", "RNN"}) ||
           op == Operator{"Attention", "com.microsoft"};
}

/// The state of one apply().
class Quantizer::Writer {
public:
    Writer(Quantizer& quantizer, Transaction& transaction)
        : m_quantizer(quantizer), m_transaction(transaction), m_model(transaction.model()),
          m_before(quantizer.m_version->model) {}

    void write(const Layer& layer) {
        const Node& node = m_before.node(layer.node);
        const auto hasRange = [&](std::size_t slot) { return m_quantizer.m_ranges.contains(node.inputs[slot]); };
        const bool isStatic = !layer.activations.empty() && std::ranges::all_of(layer.activations, hasRange);
        std::vector<ValueId> inputs = m_model.node(layer.node).inputs;
        for (const Operand& weight : layer.weights) {
            const WeightKey key = m_quantizer.keyOf(layer, weight);
            const std::optional<QuantizedWeight>& codes = m_quantizer.codesOf(key);
            if (!codes)
                return;
            ValueId& restored = m_weights[key];
            restored = restored ? restored : restoredWeight(node.inputs[weight.slot], *codes, layer.node);
            inputs[weight.slot] = restored;
            if (const TensorPtr bias = isStatic && weight.slot == 1 && inputs.size() > 2 && inputs[2]
                                           ? constantOf(m_before, node.inputs[2])
                                           : nullptr)
                if (const auto sums = quantizeBias(bias, scaleOf(node.inputs[0]), *codes->quantization.scales))
                    inputs[2] = restoredWeight(node.inputs[2], *sums, layer.node);
        }
        for (const std::size_t slot : isStatic ? layer.activations : std::vector<std::size_t>())
            inputs[slot] = restoredValue(node.inputs[slot], layer.node);
        m_model.setInputs(layer.node, std::move(inputs));
        // An output of the model loses nothing by staying in float.
        if (isStatic && m_quantizer.m_ranges.contains(layer.result) && m_before.value(layer.result).outputOf.empty())
            m_model.moveUses(layer.result, restoredValue(layer.result, layer.node),
                             [this](Use use) { return m_before.find(use.node) != nullptr; });
        m_replaced.append_range(node.inputs);
    }

    void finish() {
        std::erase(m_replaced, ValueId{});
        dropUnreadConstants(m_model, m_replaced);
        m_transaction.settle();
    }

private:
    double scaleOf(ValueId value) const {
        return quantizationFor(m_quantizer.m_ranges.at(value)).scales->numbers(1).value().front();
    }

    ValueId addValue(ValueId beside, const std::string& ending) {
        const Value& value = m_before.value(beside);
        return m_model.addValue(value.graph, m_transaction.freshValueName(value.name + ending));
    }

    ValueId addConstant(ValueId beside, const std::string& ending, TensorPtr tensor) {
        const ValueId value = addValue(beside, ending);
        store(m_transaction, value, std::move(tensor));
        return value;
    }

    /// It is named after the value's producer or else the layer, and so lands in the same group.
    ValueId addNode(Node node, ValueId beside, const std::string& ending, NodeId layer) {
        const Value& value = m_before.value(beside);
        const bool isComputed = value.producer && !isStored(m_before, beside);
        const std::string& stem = m_before.node(isComputed ? value.producer : layer).name;
        node.name = stem.empty() ? "" : stem + "_" + node.op.type;
        node.graph = value.graph;
        node.outputs = {addValue(beside, ending)};
        const ValueId output = node.outputs.front();
        m_transaction.placeAt(addNamedNode(m_transaction, std::move(node)),
                              isComputed ? value.producer : holderIn(m_before, value.graph, layer), isComputed);
        return output;
    }

    std::vector<ValueId> withSteps(ValueId data, ValueId beside, const Quantization& quantization) {
        std::vector<ValueId> inputs{data, addConstant(beside, "_scale", quantization.scales)};
        if (quantization.zeroPoints)
            inputs.push_back(addConstant(beside, "_zero_point", quantization.zeroPoints));
        return inputs;
    }

    ValueId restoredWeight(ValueId weight, const QuantizedWeight& made, NodeId layer) {
        Node node{.op = {"DequantizeLinear"},
                  .inputs = withSteps(addConstant(weight, "_quantized", made.codes), weight, made.quantization)};
        if (!made.quantization.scales->sizes.empty())
            node.attributes.push_back({"axis", made.quantization.axis});
        if (made.quantization.blockSize > 0)
            node.attributes.push_back({"block_size", made.quantization.blockSize});
        const ValueId restored = addNode(std::move(node), weight, "_dequantized", layer);
        const ElementType element = constantOf(m_before, weight)->element;
        if (element == ElementType::Float32)
            return restored;
        return addNode(
            {.op = {"Cast"}, .inputs = {restored}, .attributes = {{"to", std::int64_t{std::to_underlying(element)}}}},
            weight, "_" + nameOf(element), layer);
    }

    ValueId restoredValue(ValueId value, NodeId layer) {
        ValueId& restored = m_values[value];
        if (restored)
            return restored;
        std::vector<ValueId> inputs = withSteps(value, value, quantizationFor(m_quantizer.m_ranges.at(value)));
        inputs[0] = addNode({.op = {"QuantizeLinear"}, .inputs = inputs}, value, "_quantized", layer);
        return restored = addNode({.op = {"DequantizeLinear"}, .inputs = inputs}, value, "_dequantized", layer);
    }

    Quantizer& m_quantizer;
    Transaction& m_transaction;
    Model& m_model;
    const Model& m_before;
    std::map<WeightKey, ValueId> m_weights;
    std::map<ValueId, ValueId> m_values;
    std::vector<ValueId> m_replaced;
};

Quantizer::Quantizer(VersionPtr version, ElementType codes, std::int64_t blockSize, bool isStatic, std::stop_token stop)
    : m_version(std::move(version)), m_codes(codes), m_blockSize(blockSize), m_stop(std::move(stop)) {
    const Model& model = m_version->model;
    for (const GraphId graph : model.allGraphs())
        for (const NodeId node : model.graph(graph).nodes)
            if (isQuantizable(model.node(node).op) && model.outermost(graph) == model.root)
                addLayer(node, isStatic);
}

void Quantizer::addLayer(NodeId id, bool isStatic) {
    // The scales of a smaller table would take more than its codes save.
    constexpr std::int64_t smallestTable = 1024;
    const Model& model = m_version->model;
    const Node& node = model.node(id);
    const std::string& op = node.op.type;
    const bool isRecurrent = isStandardOne(node.op, {"LSTM", "GRU", "RNN"});
    const bool runsOnCodes = isStatic && isStandardOne(node.op, {"Conv", "ConvTranspose", "Gemm", "MatMul"});
    Layer layer{id};
    for (std::size_t slot = 0; slot < std::min<std::size_t>(node.inputs.size(), isRecurrent      ? 3
                                                                                : op == "Gather" ? 1
                                                                                                 : 2);
         ++slot) {
        const ValueId input = node.inputs[slot];
        const TensorPtr tensor = input ? constantOf(model, input) : nullptr;
        if (!tensor) {
            const NodeId producer = input ? model.value(input).producer : NodeId{};
            if (producer && model.dialect->traitsOf(model.node(producer).op).dequantizes)
                return;
            if (runsOnCodes && m_version->analysis.typeOf(input).element == ElementType::Float32)
                layer.activations.push_back(slot);
            continue;
        }
        const std::int64_t rank = std::ssize(tensor->sizes);
        if (!isFloating(tensor->element) || bitsOf(tensor->element) < 16 || tensor->isSparse() ||
            tensor->elementCount() == 0 || rank < 2 || (op == "Gather" && tensor->elementCount() < smallestTable) ||
            (isRecurrent && slot == 0) || (op.starts_with("Conv") && slot == 0))
            return;
        const Attribute* transposed = findAttribute(node.attributes, slot == 0 ? "transA" : "transB");
        const bool isTransposed = transposed && transposed->value != AttributeValue(std::int64_t{0});
        if (op == "Conv" || op == "Gather")
            layer.weights.push_back({slot, 0, 1});
        else if (op == "ConvTranspose")
            layer.weights.push_back({slot, 1, 0});
        else if (isRecurrent || (slot == 0) != isTransposed)
            layer.weights.push_back({slot, rank - 2, rank - 1});
        else
            layer.weights.push_back({slot, rank - 1, rank - 2});
    }
    if (node.outputs.empty() || (layer.weights.empty() && layer.activations.size() < 2))
        return;
    layer.result = node.outputs.front();
    if (const Value* output = model.find(layer.result); output && output->uses.size() == 1 && output->outputOf.empty())
        if (const Node& reader = model.node(output->uses.front().node);
            isStandardOne(reader.op, {"Relu", "Clip"}) && reader.graph == node.graph)
            layer.result = reader.outputs.at(0);
    m_layers.push_back(std::move(layer));
}

std::vector<NodeId> Quantizer::layers() const {
    return {std::from_range, m_layers | std::views::transform(&Layer::node)};
}

std::set<ValueId> Quantizer::activations() const {
    std::set<ValueId> values;
    for (const Layer& layer : m_layers)
        for (const std::size_t slot : layer.activations)
            values.insert({m_version->model.node(layer.node).inputs[slot], layer.result});
    return values;
}

/// A value that only picks from another takes its range, so that it is not rounded twice.
void Quantizer::setRanges(std::map<ValueId, Range> ranges) {
    const Model& model = m_version->model;
    m_ranges = ranges;
    for (auto& [value, range] : m_ranges)
        for (const Node* node = model.find(model.value(value).producer);
             node && isStandardOne(node->op, {"MaxPool", "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze"}) &&
             node->inputs.at(0);
             node = model.find(model.value(node->inputs[0]).producer))
            if (const auto earlier = ranges.find(node->inputs[0]); earlier != ranges.end())
                range = earlier->second;
}

Quantizer::WeightKey Quantizer::keyOf(const Layer& layer, const Operand& weight) const {
    // With fewer numbers than this in a block, its scale costs as much as int8 would.
    constexpr std::int64_t shortestBlock = 16;
    const ValueId value = m_version->model.node(layer.node).inputs[weight.slot];
    const bool isBlocked =
        m_codes == ElementType::Int4 && constantOf(m_version->model, value)->sizes[weight.innerAxis] >= shortestBlock;
    return {value, isBlocked ? weight.innerAxis : weight.channelAxis, isBlocked ? m_blockSize : 0};
}

const std::optional<QuantizedWeight>& Quantizer::codesOf(const WeightKey& key) {
    const auto& [value, axis, blockSize] = key;
    if (!m_weights.contains(key))
        m_weights[key] = quantizeWeight(constantOf(m_version->model, value),
                                        blockSize > 0 ? ElementType::Int4 : ElementType::Int8, axis, blockSize, m_stop);
    return m_weights.at(key);
}

void Quantizer::apply(Transaction& transaction, const NodeSet& kept) {
    Writer writer(*this, transaction);
    for (const Layer& layer : m_layers)
        if (!kept.contains(layer.node))
            writer.write(layer);
    writer.finish();
}

} // namespace netwright
