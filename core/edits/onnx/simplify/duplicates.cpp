#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include <ranges>

namespace netwright::simplification {
namespace {

void appendContent(std::string& key, const Tensor& tensor) {
    appendSignature(key, tensor.type());
    appendSignature(key, tensor.packed());
    for (const std::string& string : tensor.strings)
        appendSignature(key, string);
}

void appendValue(std::string& key, const Attribute& attribute) {
    appendSignature(key, attribute);
    for (const std::int64_t number : itemsOf<std::int64_t>(attribute.value))
        appendSignature(key, number);
    for (const double number : itemsOf<double>(attribute.value))
        appendSignature(key, std::bit_cast<std::int64_t>(number));
    for (const std::string& word : itemsOf<std::string>(attribute.value))
        appendSignature(key, word);
    for (const TensorPtr& tensor : itemsOf<TensorPtr>(attribute.value))
        if (tensor->isSparse() || !tensor->fault.empty())
            appendSignature(key, reinterpret_cast<std::intptr_t>(tensor.get()));
        else
            appendContent(key, *tensor);
}

/// The same for two nodes only if they compute the same.
std::string keyOf(Node node) {
    if (isOneOf(node, {"Add", "Mul", "And", "Or", "Equal"}) && node.attributes.empty())
        std::ranges::sort(node.inputs);
    std::ranges::sort(node.attributes, {}, &Attribute::name);
    std::string key;
    appendSignature(key, node.op.type);
    appendSignature(key, std::ssize(node.inputs));
    for (const ValueId input : node.inputs)
        appendSignature(key, std::int64_t{input.index});
    for (const ValueId output : node.outputs)
        key += output ? 'o' : '-';
    for (const Attribute& attribute : node.attributes)
        appendValue(key, attribute);
    return key;
}

} // namespace

void mergeDuplicates(Sweep& sweep) {
    const Model& model = sweep.model();
    // Trained weights that happen to be equal stay apart, so that each can still be changed alone.
    std::unordered_map<std::string, std::vector<ValueId>> constants;
    const auto mergeConstant = [&](ValueId value) {
        const TensorPtr tensor = sweep.constantOf(value);
        if (!tensor || tensor->elementCount() > (isFloating(tensor->element) ? 1 : onnx_format::mostFollowed) ||
            (isFloating(tensor->element) && tensor->sizes.size() == 1 && model.value(value).weight))
            return;
        std::string key;
        appendContent(key, *tensor);
        std::vector<ValueId>& twins = constants[key];
        const auto earlier = std::ranges::find_if(twins, [&](ValueId twin) {
            return model.encloses(model.value(sweep.current(twin)).graph, model.value(value).graph);
        });
        if (earlier == twins.end())
            twins.push_back(value);
        else if (std::ranges::all_of(model.value(value).uses, [&](Use use) { return sweep.mayChange(use.node); }))
            sweep.forward(value, sweep.current(*earlier));
    };
    for (const GraphId graph : model.allGraphs())
        for (const ValueId weight : std::vector(model.graph(graph).weights))
            if (model.value(weight).outputOf.empty())
                mergeConstant(weight);

    std::unordered_map<std::string, std::vector<NodeId>> seen;
    sweep.forEach({}, [&](NodeId id, const Node& node) {
        if (node.op.type == "Constant")
            return mergeConstant(node.outputs[0]);
        if (onnx_format::isRandom(node.op.type, node.inputs.size()) || node.op.type == "Dropout" ||
            !bodiesOf(node).empty())
            return;
        std::vector<NodeId>& twins = seen[keyOf(node)];
        const auto earlier = std::ranges::find_if(
            twins, [&](NodeId twin) { return model.encloses(model.node(twin).graph, node.graph); });
        if (earlier == twins.end())
            return twins.push_back(id);
        for (const auto& [own, other] : std::views::zip(node.outputs, std::vector(model.node(*earlier).outputs)))
            if (own && other)
                sweep.forward(own, other);
    });
}

} // namespace netwright::simplification
