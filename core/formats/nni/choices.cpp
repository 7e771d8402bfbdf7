#include "core/base/error.h"
#include "core/formats/nni/nni.h"
#include "core/formats/nni/nodes.h"
#include "core/formats/node_settings.h"

#include <algorithm>
#include <ranges>

namespace netwright::nni_format {
namespace {

/// In the order that the choice lists them, which is how its positions count.
std::vector<NodeId> layersOf(const Model& model, const Node& node) {
    const GraphId body = NodeSettings(node).graph("candidates");
    std::vector<NodeId> layers = body ? listedNodesOf(model, body) : std::vector<NodeId>();
    const Json listed =
        jsonIn(node.record).value(Json::json_pointer("/node/operation/parameters/candidates"), Json::array());
    std::ranges::stable_sort(layers, {}, [&](NodeId layer) {
        return std::ranges::find(listed, jsonIn(model.node(layer).record).value("name", Json())) - listed.begin();
    });
    return layers;
}

Json valuesOf(const Node& node) {
    const Attribute* candidates =
        node.op.type == "ValueChoice" ? findAttribute(node.attributes, "candidates") : nullptr;
    const Json values = candidates && bodiesOf(node).empty() ? Json::parse(jsonOf(node, *candidates)) : Json();
    return values.is_array() ? values : Json::array();
}

std::string labelOf(const Node& node) {
    return NodeSettings(node).string("label");
}

void keepLayer(Model& model, NodeId id, std::size_t position) {
    const NodeId chosen = layersOf(model, model.node(id)).at(position);
    const Node layer = model.node(chosen);
    if (!bodiesOf(layer).empty())
        refuse("The candidate '{}' is a choice itself. Decide that first.", layer.name);
    Json record = jsonIn(model.node(id).record);
    record["node"]["operation"] = operationOf(layer, "");
    model.setOperator(id, layer.op, layer.attributes);
    model.setRecord(id, recordOf(record));
}

void decideOne(Model& model, NodeId id, std::span<const std::size_t> chosen) {
    const Node node = model.node(id);
    const NodeSettings settings(node);
    const std::int64_t wanted = node.op.type == "InputChoice"
                                    ? settings.integer("n_chosen", settings.has("n_chosen") ? std::ssize(chosen) : 1)
                                    : 1;
    if (wanted != std::ssize(chosen))
        refuse("The choice '{}' takes {}.", node.name, counted(wanted, "candidate"));
    if (!bodiesOf(node).empty())
        return keepLayer(model, id, chosen.front());
    if (node.op.type == "InputChoice")
        return model.setOperator(
            id, {"ChosenInputs", node.op.domain},
            {attributeFrom("chosen", chosen), attributeFrom("reduction", settings.string("reduction", "sum"))});
    const Json value = valuesOf(node).at(chosen.front());
    const char* type = value.is_null()             ? "NoneType"
                       : value.is_boolean()        ? "bool"
                       : value.is_number_integer() ? "int"
                       : value.is_number()         ? "float"
                       : value.is_string()         ? "str"
                       : value.is_array()          ? "list"
                                                   : "dict";
    model.setOperator(id, {"prim::Constant"}, {attributeFrom("type", type), attributeFrom("value", value)});
}

} // namespace

std::vector<std::string> candidatesOf(const Model& model, const Node& node) {
    constexpr std::int64_t mostInputs = 10'000;
    std::vector<std::string> names;
    for (const NodeId layer : bodiesOf(node).empty() ? std::vector<NodeId>() : layersOf(model, node))
        names.push_back(model.node(layer).name);
    for (const Json& value : valuesOf(node))
        names.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    if (node.op.type != "InputChoice")
        return names;
    // Its candidates come as one list.
    const Node* list =
        node.inputs.size() == 1 && node.inputs[0] ? model.find(model.value(node.inputs[0]).producer) : nullptr;
    const std::vector<ValueId> items =
        list && list->op.type == "prim::ListConstruct" ? list->inputs : std::vector<ValueId>();
    for (std::int64_t item = 0;
         item < std::min(NodeSettings(node).integer("n_candidates", std::ssize(items)), mostInputs); ++item)
        names.push_back(item < std::ssize(items) && items[item] && std::ranges::count(items, items[item]) == 1
                            ? model.value(items[item]).name
                            : std::to_string(item));
    return names;
}

void decide(Model& model, NodeId choice, std::span<const std::size_t> chosen) {
    const Node first = model.node(choice);
    const std::size_t count = candidatesOf(model, first).size();
    for (const NodeId id : model.allNodes()) {
        const Node* node = model.find(id);
        if (!node || (id != choice &&
                      (labelOf(first).empty() || labelOf(*node) != labelOf(first) || node->op.type != first.op.type)))
            continue;
        if (candidatesOf(model, *node).size() != count)
            refuse("'{}' has the same label as '{}', and another number of candidates.", node->name, first.name);
        decideOne(model, id, chosen);
    }
}

} // namespace netwright::nni_format
