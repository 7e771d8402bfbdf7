#include "core/edits/catalogue.h"
#include "core/edits/families.h"
#include "core/edits/onnx/decompose/decompose.h"
#include "core/edits/onnx/precision/search.h"
#include "core/graph/onnx/quantizers.h"
#include "core/graph/tensor_data.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

using onnx_format::quantizationAt;

bool hasType(const Node& node, std::initializer_list<std::string_view> types) {
    return std::ranges::contains(types, std::string_view(node.op.type));
}

bool picksFromFirstInput(const Node& node) {
    return node.op.domain.empty() && !node.inputs.empty() &&
           hasType(node, {"MaxPool", "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Slice", "Gather",
                          "Identity", "DepthToSpace"});
}

bool computesOnCodes(const Node& node) {
    return node.op.type.starts_with("QLinear") ||
           hasType(node, {"QGemm", "DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MatMulNBits"});
}

class Dequantizer {
public:
    Dequantizer(Transaction& transaction, std::function<bool(NodeId)> isChosen)
        : m_transaction(transaction), m_model(transaction.model()), m_source(transaction.basePointer()),
          m_before(m_source->model), m_isChosen(std::move(isChosen)) {}

    /// Returns the nodes that leave identities and factors to fold.
    std::vector<NodeId> run() {
        for (const NodeId id : m_before.allNodes()) {
            stopIfAsked(m_transaction.stop());
            const Node& node = m_before.node(id);
            if (node.op.type == "DynamicQuantizeLinear" && m_isChosen(id))
                undoDynamic(id, node);
            const bool isPairChosen = m_isChosen(id) || (!node.inputs.empty() && node.inputs[0] &&
                                                         m_isChosen(m_before.value(node.inputs[0]).producer));
            if (node.op.type == "DequantizeLinear" && isPairChosen)
                if (const std::optional<Quantization> quantization = quantizationAt(m_before, node))
                    undoStatic(id, node, *quantization);
        }
        dropUnread(m_model, m_unread);
        m_transaction.settle();
        return m_toFold;
    }

    std::int64_t undone = 0;

private:
    ValueId add(NodeId beside, const std::string& op, std::vector<Operand> inputs, Literals attributes = {}) {
        const Node& node = m_before.node(beside);
        NodeBuilder builder(m_transaction, node.graph, node.name.empty() ? "" : node.name + "_");
        const ValueId result = builder.add(op, std::move(inputs), std::move(attributes));
        m_transaction.placeAt(builder.nodes().front(), beside);
        return result;
    }

    /// What a value is known to lie within, by the operator that made it.
    std::pair<double, double> boundsOf(ValueId value) const {
        const Node* node = m_before.find(m_before.value(value).producer);
        while (node && (picksFromFirstInput(*node) || hasType(*node, {"AveragePool", "GlobalAveragePool"})))
            node = m_before.find(m_before.value(node->inputs[0]).producer);
        if (const auto steps =
                node && node->op.type == "DequantizeLinear" ? quantizationAt(m_before, *node) : std::nullopt)
            return steps->range();
        if (node && hasType(*node, {"Sigmoid", "HardSigmoid", "Softmax", "Clip", "Tanh"}))
            return {node->op.type == "Tanh" ? -1 : 0, 1};
        return {node && hasType(*node, {"Relu", "Abs", "Exp", "Sqrt"}) ? 0 : -HUGE_VAL, HUGE_VAL};
    }

    /// A quantiser drops a Relu or a Clip whose bounds the range has anyway. A range that was only measured does not
    /// end on a whole number.
    ValueId clipped(NodeId id, const Node& quantizer, const Quantization& quantization) {
        const ValueId input = quantizer.inputs[0];
        if (!quantization.isPerTensor() || isFloating(quantization.codes) || !m_before.value(input).producer)
            return input;
        const auto [lowest, highest] = quantization.range();
        const auto [knownLowest, knownHighest] = boundsOf(input);
        const double step =
            (highest - lowest) / (rangeOfCodes(quantization.codes).second - rangeOfCodes(quantization.codes).first);
        const double span = std::round(highest - lowest);
        const bool isClip = span >= 1 && std::abs(highest - lowest - span) < 1e-5 * span &&
                            std::abs(lowest - std::round(lowest)) <= step;
        if (isClip && (knownHighest > highest + step || knownLowest < lowest - step))
            return add(id, "Clip", {input}, {{"min", std::round(lowest)}, {"max", std::round(lowest) + span}});
        return lowest == 0 && knownLowest < 0 ? add(id, "Relu", {input}) : input;
    }

    /// The real numbers behind codes, or nothing if they come from outside or from integer arithmetic.
    ValueId realOf(ValueId codes, const Quantization& quantization) {
        std::vector<NodeId> path;
        while (m_before.value(codes).producer && picksFromFirstInput(m_before.node(m_before.value(codes).producer)) &&
               quantization.isPerTensor()) {
            path.push_back(m_before.value(codes).producer);
            codes = m_before.node(path.back()).inputs[0];
        }
        const Value& origin = m_before.value(codes);
        const TensorPtr tensor = constantOf(m_before, codes);
        const auto made = origin.producer && m_before.node(origin.producer).op.type == "QuantizeLinear"
                              ? quantizationAt(m_before, m_before.node(origin.producer))
                              : std::nullopt;
        ValueId real;
        if (tensor) {
            real =
                m_model.addValue(origin.graph, m_transaction.freshValueName(replaced(origin.name, "_quantized", "")));
            store(m_transaction, real, realNumbersOf(tensor, quantization));
        } else if (made && made->range() == quantization.range()) {
            ValueId& known = m_reals[codes];
            real = known = known ? known : clipped(origin.producer, m_before.node(origin.producer), *made);
        }
        for (const NodeId id :
             real ? path | std::views::reverse | std::ranges::to<std::vector>() : std::vector<NodeId>()) {
            std::vector<ValueId> inputs = m_before.node(id).inputs;
            inputs[0] = real;
            real = addHelper(m_transaction, id, m_before.node(id).op.type, inputs, m_before.node(id).attributes);
        }
        return real;
    }

    void undoStatic(NodeId id, const Node& node, const Quantization& quantization) {
        const ValueId output = node.outputs.at(0);
        const ValueId real =
            findAttribute(node.attributes, "output_dtype") ? ValueId{} : realOf(node.inputs[0], quantization);
        if (!real)
            return;
        m_unread.append_range(node.inputs);
        m_unread.push_back(output);
        ++undone;
        // Removing that is left to simplify, which knows how outputs keep their names.
        m_model.setOperator(id, m_model.dialect->identity(), {});
        m_model.setInputs(id, {real});
        m_toFold.push_back(id);
        if (!m_before.value(output).outputOf.empty())
            m_toFold.push_back(m_model.value(real).producer);
    }

    /// The data takes the place of its codes, with a scale of 1. That holds where products are all that read them.
    void undoDynamic(NodeId id, const Node& node) {
        const auto isProduct = [this](Use use) {
            const Node& reader = m_before.node(use.node);
            const Value& sums = m_before.value(reader.outputs.at(0));
            const auto isCast = [this](Use next) { return m_before.node(next.node).op.type == "Cast"; };
            return hasType(reader, {"MatMulInteger", "ConvInteger"}) && use.slot % 2 == 0 &&
                   constantOf(m_before, reader.inputs.at(1)) &&
                   (reader.inputs.size() < 4 || !reader.inputs[3] || constantOf(m_before, reader.inputs[3])) &&
                   sums.outputOf.empty() && std::ranges::all_of(sums.uses, isCast);
        };
        for (const std::size_t slot : {0, 2})
            if (const Value& value = m_before.value(node.outputs.at(slot));
                !value.outputOf.empty() || !std::ranges::all_of(value.uses, isProduct))
                return;
        for (const Use use : m_before.value(node.outputs[0]).uses) {
            const Node& product = m_before.node(use.node);
            const TensorPtr zeros =
                product.inputs.size() > 3 && product.inputs[3] ? constantOf(m_before, product.inputs[3]) : nullptr;
            const TensorPtr ones = makeTensor(ElementType::Float32, {zeros ? zeros->elementCount() : 1},
                                              std::vector(zeros ? zeros->elementCount() : 1, 1.0));
            const bool isConv = product.op.type == "ConvInteger";
            const TensorPtr weight = realNumbersOf(constantOf(m_before, product.inputs[1]),
                                                   {.scales = ones, .zeroPoints = zeros, .axis = isConv ? 0 : -1});
            m_model.setOperator(use.node, {isConv ? "Conv" : "MatMul"}, product.attributes);
            m_model.setInputs(use.node, {node.inputs.at(0), addStored(m_transaction, use.node, "weight", weight)});
            m_model.retype(product.outputs[0], {});
            m_unread.append_range(product.inputs);
            m_toFold.push_back(use.node);
            for (const Use cast : m_before.value(product.outputs[0]).uses)
                addWithReaders(cast.node);
        }
        const ValueId scale = node.outputs.at(1);
        for (const Use use : m_before.value(scale).uses)
            addWithReaders(use.node);
        m_model.moveUses(scale,
                         addStored(m_transaction, id, "scale", makeTensor(ElementType::Float32, {}, std::array{1.0})));
        ++undone;
    }

    void addWithReaders(NodeId node) {
        m_toFold.push_back(node);
        for (const Use use : m_before.value(m_before.node(node).outputs.at(0)).uses)
            m_toFold.push_back(use.node);
    }

    Transaction& m_transaction;
    Model& m_model;
    VersionPtr m_source;
    const Model& m_before;
    std::function<bool(NodeId)> m_isChosen;
    std::map<ValueId, ValueId> m_reals;
    std::vector<ValueId> m_unread;
    std::vector<NodeId> m_toFold;
};

/// A chosen layer stands for the pairs before it.
NodeSet withTheirDequantizers(const Model& model, std::span<const NodeId> nodes) {
    NodeSet all(std::from_range, nodes);
    for (const ValueId read : readsOf(model, nodes))
        if (const NodeId producer = model.value(read).producer;
            producer && model.dialect->traitsOf(model.node(producer).op).dequantizes)
            all.insert(producer);
    return all;
}

void dequantize(Transaction& transaction, Arguments& arguments) {
    const VersionPtr source = transaction.basePointer();
    const NodeSet chosen = withTheirDequantizers(source->model, nodesOrAll(arguments));
    const auto isChosen = [&](NodeId node) {
        return node && (chosen.empty() || chosen.contains(node) || !source->model.find(node));
    };
    std::vector<NodeId> fused = source->model.allNodes();
    std::erase_if(fused, [&](NodeId node) { return !isChosen(node) || !computesOnCodes(source->model.node(node)); });
    // A scale for each channel came with opset 13.
    if (constexpr std::int64_t opset = 13; !fused.empty() && versionOf(source->model.opsets, "") < opset)
        applyInside(transaction, {"convert_opset", {{"to", opset}}});
    std::erase_if(fused, [&](NodeId node) { return !transaction.model().find(node); });
    if (!fused.empty()) {
        decomposeNodes(transaction, fused);
        applyInside(transaction, {"simplify", {{"only", std::vector<std::string>{"constants"}}}});
    }
    Dequantizer dequantizer(transaction, isChosen);
    Addresses addresses(transaction.model());
    std::set<std::string> toFold;
    for (const NodeId node : dequantizer.run())
        if (transaction.model().find(node))
            toFold.insert(addresses.of(node));
    if (!toFold.empty())
        applyInside(transaction, {"simplify",
                                  {{"only", std::vector<std::string>{"identities", "constants", "layers"}},
                                   {"nodes", std::vector(std::from_range, toFold)}}});

    const Model& model = transaction.model();
    const auto left = std::ranges::count_if(model.allNodes(), [&](NodeId id) {
        const Node& node = model.node(id);
        return isChosen(id) && (node.op.type.ends_with("uantizeLinear") || node.op.type.ends_with("Integer") ||
                                node.op.type == "QAttention" || computesOnCodes(node));
    });
    if (dequantizer.undone == 0 && fused.empty() && left == 0)
        transaction.note("Nothing is quantised.");
    if (left > 0 && chosen.empty())
        transaction.note(
            text("Leaves {} whose codes enter or leave the model, are used as integers, or have computed scales.",
                 counted(left, "quantised node")));
}

} // namespace

std::vector<Edit> dequantizationEdits() {
    return {{"dequantize",
             Promise::ApproximatelySame,
             {need<HasOnnxOperators>},
             "Makes a quantised model compute in float again. Clipping that stood for a Relu or a Clip is kept.",
             {{"nodes", ParameterType::Nodes, "Nodes", "Dequantise only these nodes, and what they read", false}},
             {{"Deploy", "&Dequantise…", {}},
              {.menu = "Deploy", .title = "Deq&uantise the Selection…", .fields = {"nodes"}, .selected = "nodes"}},
             dequantize}};
}

} // namespace netwright
