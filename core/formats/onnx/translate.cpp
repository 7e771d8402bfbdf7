#include "core/base/error.h"
#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"
#include "core/graph/abilities.h"

#include "core/formats/onnx/rules/rules.h"
#include "core/formats/onnx/rules/upgrades.h"
#include <onnx/version_converter/convert.h>

/// onnx's converter drops functions, sparse weights, metadata and unknown fields, and its time grows with the square
/// of the graph. So it is given small made-up models that hold only the nodes that need it, side by side.
namespace netwright::onnx_format {
namespace {

/// Starting the converter is costly, and so is a large model.
constexpr std::size_t batchSize = 100;

bool isSoftmaxLike(const Operator& op) {
    return op.type == "Softmax" || op.type == "LogSoftmax" || op.type == "Hardmax";
}

bool needsConverter(const TranslationRequest& request, Versions versions) {
    const Node& node = *request.node;
    // The converter asks for fixed sizes even where there is no old-style broadcasting to convert.
    if (kindOfOperator(node.op) == OperatorKind::Arithmetic && node.attributes.empty())
        return false;
    const onnx::OpSchema* before = findOpSchema(node.op, {{"", versions.from}});
    const onnx::OpSchema* after = findOpSchema(node.op, {{"", versions.to}});
    if (!before || before == after || node.op.type == "Constant")
        return false;
    if (node.op.type == "Scan" && versions.cross(9))
        refuseNode(node, versions, "its batch axis was removed.");
    // Later versions of the other operators with bodies only take more types.
    if (!bodiesOf(node).empty())
        return false;
    for (const Attribute& attribute : node.attributes)
        if (!attribute.reference.empty() &&
            (!after->attributes().contains(attribute.name) || (isSoftmaxLike(node.op) && versions.cross(13)) ||
             node.op.type == "GridSample"))
            refuseNode(node, versions,
                       text("its attribute '{}' changed, and comes from a function's caller.", attribute.name));
    return true;
}

std::string portName(std::size_t island, char side, std::size_t slot) {
    return text("n{}{}{}", island, side, slot);
}

void addIsland(onnx::GraphProto& graph, std::size_t island, const TranslationRequest& request) {
    auto& node = *graph.add_node();
    // The converter knows that Softmax changed its meaning in opset 13, but not that Hardmax did likewise.
    node.set_op_type(request.node->op.type == "Hardmax" ? "Softmax" : request.node->op.type);
    const auto addPorts = [&](char side, const std::vector<const Fact*>& facts, auto& names, auto& ports) {
        for (std::size_t slot = 0; slot < facts.size(); ++slot) {
            const std::string name = facts[slot] ? portName(island, side, slot) : "";
            names.Add(std::string(name));
            if (!facts[slot])
                continue;
            auto& port = *ports.Add();
            port.set_name(name);
            encodeType(facts[slot]->type, *port.mutable_type());
        }
    };
    addPorts('i', request.inputs, *node.mutable_input(), *graph.mutable_input());
    addPorts('o', request.outputs, *node.mutable_output(), *graph.mutable_output());
    OutlineEncoder encoder;
    for (const Attribute& attribute : request.node->attributes)
        if (attribute.reference.empty())
            encoder.encodeAttribute(attribute, *node.add_attribute());
}

void addText(onnx::NodeProto& node, const std::string& name, const std::string& value) {
    OutlineEncoder().encodeAttribute({name, value}, *node.add_attribute());
}

/// Opset 11 gave Resize attributes whose defaults are not what it did before, and the converter leaves them out.
void keepOldResizing(onnx::NodeProto& node, const TranslationRequest& request, Versions versions) {
    addText(node, "coordinate_transformation_mode", "asymmetric");
    const Attribute* mode = findAttribute(request.node->attributes, "mode");
    if (mode && mode->value != AttributeValue(std::string("nearest")))
        return;
    bool shrinks = false;
    bool grows = false;
    if (request.inputs.size() > 1 && request.inputs[1] && request.inputs[1]->data) {
        const Tensor scales{
            ElementType::Float32, {std::ssize(*request.inputs[1]->data) / 4}, Blob(*request.inputs[1]->data)};
        for (const double scale : scales.numbers(INT16_MAX).value_or(std::vector<double>())) {
            shrinks |= scale < 1;
            grows |= scale > 1;
        }
    } else if (request.node->op.type == "Resize") {
        refuseNode(*request.node, versions, "how it rounds depends on its scales, which are only known when it runs.");
    }
    if (shrinks && grows)
        refuseNode(*request.node, versions, "it rounds down on the axes that grow and up on those that shrink.");
    addText(node, "nearest_mode", shrinks ? "ceil" : "floor");
}

/// Clip's bounds and Pad's value became inputs in opset 11. The converter makes them float32, whatever the data is.
/// `graph` is being built from the last node to the first.
void castNewInputs(onnx::GraphProto& graph, onnx::NodeProto& node, ElementType element) {
    for (int slot = node.op_type() == "Clip" ? 1 : 2; slot < node.input_size(); ++slot) {
        if (node.input(slot).empty())
            continue;
        auto& cast = *graph.add_node();
        cast.set_op_type("Cast");
        cast.add_input(node.input(slot));
        cast.add_output(node.input(slot) + "_cast");
        OutlineEncoder().encodeAttribute({"to", static_cast<std::int64_t>(element)}, *cast.add_attribute());
        node.set_input(slot, cast.output(0));
    }
}

/// The part of the converted graph that computes the outputs from position `firstOutput` on.
Model takeIsland(const onnx::GraphProto& converted, std::size_t island, int& firstOutput,
                 const TranslationRequest& request, Versions versions) {
    onnx::ModelProto proto;
    onnx::GraphProto& graph = *proto.mutable_graph();
    std::set<std::string> needed;
    for (std::size_t slot = 0; slot < request.inputs.size(); ++slot)
        if (request.inputs[slot])
            graph.add_input()->set_name(portName(island, 'i', slot));
    for (const Fact* output : request.outputs)
        if (output)
            graph.add_output()->set_name(*needed.insert(converted.output(firstOutput++).name()).first);

    for (const auto& node : converted.node() | std::views::reverse) {
        if (std::ranges::none_of(node.output(),
                                 [&](const auto& name) { return !name.empty() && needed.contains(name); }))
            continue;
        needed.insert(node.input().begin(), node.input().end());
        auto& copy = *graph.add_node() = node;
        if (copy.op_type() == "Softmax" && request.node->op.type == "Hardmax")
            copy.set_op_type("Hardmax");
        if (copy.op_type() == "Resize" && versions.cross(11))
            keepOldResizing(copy, request, versions);
        if ((copy.op_type() == "Clip" || copy.op_type() == "Pad") && versions.cross(11) && request.inputs.at(0))
            if (const ElementType element = request.inputs[0]->type.element;
                element != ElementType::Float32 && element != ElementType::Unknown)
                castNewInputs(graph, copy, element);
    }
    std::ranges::reverse(*graph.mutable_node());
    for (const auto& weight : converted.initializer())
        if (needed.contains(weight.name()))
            *graph.add_initializer() = weight;
    return decode(proto);
}

bool isUnchanged(const Model& replacement, const Node& node) {
    const Graph& graph = replacement.graph(replacement.root);
    if (graph.nodes.size() != 1 || !graph.weights.empty())
        return false;
    const Node& only = replacement.node(graph.nodes.front());
    const auto isKept = [&](const Attribute& attribute) {
        const Attribute* found = findAttribute(node.attributes, attribute.name);
        return found && (found->value == attribute.value || kindOf(found->value) == AttributeKind::Tensor);
    };
    const auto given = std::ranges::count_if(node.attributes, [](const Attribute& a) { return a.reference.empty(); });
    return only.op == node.op && only.inputs.size() == node.inputs.size() && std::ssize(only.attributes) == given &&
           std::ranges::all_of(only.attributes, isKept);
}

onnx::GraphProto convertIslands(std::span<const TranslationRequest* const> batch, Versions versions) {
    onnx::ModelProto proto;
    proto.set_ir_version(onnx::IR_VERSION);
    proto.add_opset_import()->set_version(versions.from);
    proto.mutable_graph()->set_name("islands");
    for (std::size_t island = 0; island < batch.size(); ++island)
        addIsland(*proto.mutable_graph(), island, *batch[island]);
    try {
        return onnx::version_conversion::ConvertVersion(proto, static_cast<int>(versions.to)).graph();
    } catch (const std::exception& error) {
        // Halving finds the node to name.
        if (batch.size() > 1) {
            convertIslands(batch.first(batch.size() / 2), versions);
            convertIslands(batch.subspan(batch.size() / 2), versions);
        }
        refuseNode(*batch.front()->node, versions, plainMessage(error));
    }
}

} // namespace

std::vector<std::optional<Model>> translateNodes(std::span<const TranslationRequest> requests, std::int64_t from,
                                                 std::int64_t to) {
    const Versions versions{from, to};
    std::vector<const TranslationRequest*> pending;
    std::vector<std::optional<Model>> replacements;
    for (const TranslationRequest& request : requests) {
        std::optional<Model>& replacement = replacements.emplace_back(upgrade(request, versions));
        if (!replacement && needsConverter(request, versions))
            pending.push_back(&request);
        else if (replacement && isUnchanged(*replacement, *request.node))
            replacement.reset();
    }
    for (const std::span<const TranslationRequest* const> batch : std::span(pending) | std::views::chunk(batchSize)) {
        const onnx::GraphProto converted = convertIslands(batch, versions);
        int firstOutput = 0;
        for (std::size_t island = 0; island < batch.size(); ++island) {
            const TranslationRequest& request = *batch[island];
            Model replacement = takeIsland(converted, island, firstOutput, request, versions);
            if (!isUnchanged(replacement, *request.node))
                replacements[static_cast<std::size_t>(&request - requests.data())] = std::move(replacement);
        }
    }
    return replacements;
}

} // namespace netwright::onnx_format
