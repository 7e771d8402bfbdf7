#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/abilities.h"
#include "core/transform/surgery.h"

#include <algorithm>

namespace netwright {
namespace {

void renameNode(Transaction& transaction, NodeId id, const std::string& name) {
    Model& model = transaction.model();
    abilityOf<StoresNodeNames>(model);
    const auto isTaker = [&](NodeId other) { return other != id && model.node(other).name == name; };
    if (transaction.freshNodeName(name) != name &&
        std::ranges::any_of(model.graph(model.node(id).graph).nodes, isTaker))
        refuse("The name '{}' is taken by another node.", name);
    model.rename(id, name);
}

void renameValue(Transaction& transaction, ValueId id, const std::string& name) {
    Model& model = transaction.model();
    if (!model.dialect->storesNameOf(model.value(id)))
        refuse("This {} file has no place for the name of '{}': only inputs, outputs and weights have one.",
               model.dialect->name(), model.value(id).name);
    const GraphId home = model.value(id).graph;
    const auto isTaker = [&](ValueId other) {
        const Value& value = model.value(other);
        return other != id && value.name == name && (value.isDefined() || value.isRead()) &&
               (model.encloses(home, value.graph) || model.encloses(value.graph, home));
    };
    if (transaction.freshValueName(name) != name && std::ranges::any_of(model.allValues(), isTaker))
        refuse("The name '{}' is taken by another value.", name);
    model.rename(id, name);
}

void rename(Transaction& transaction, Arguments& arguments) {
    const auto name = arguments.get<std::string>("to");
    if (arguments.has("node") == arguments.has("value"))
        refuse("Give either 'value' or 'node'.");
    if (name.empty())
        refuse("The new name is empty.");
    if (arguments.has("node"))
        renameNode(transaction, arguments.node("node"), name);
    else
        renameValue(transaction, arguments.value("value"), name);
}

void suggestName(const Model& model, const Selection&, Step& step) {
    Arguments arguments(step, model);
    step.arguments["to"] =
        arguments.has("node") ? model.node(arguments.node("node")).name : model.value(arguments.value("value")).name;
}

void nameNodes(Transaction& transaction, Arguments&) {
    Model& model = transaction.model();
    for (const GraphId graph : model.allGraphs()) {
        Names seen;
        std::size_t position = 0;
        for (const NodeId id : model.graph(graph).nodes) {
            const Node& node = model.node(id);
            if (node.name.empty() || !seen.reserve(node.name))
                model.rename(id, transaction.freshNodeName(node.name.empty() ? text("{}_{}", node.op.type, position)
                                                                             : node.name));
            ++position;
        }
    }
}

void prefix(Transaction& transaction, Arguments& arguments) {
    const auto start = arguments.get<std::string>("prefix");
    if (start.empty())
        refuse("The prefix is empty.");
    prefixNames(transaction.model(), start);
}

void setMetadata(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Property property{arguments.get<std::string>("name"), arguments.get<std::string>("value")};
    if (property.name.empty())
        refuse("The entry's name is empty.");
    abilityOf<HasMetadata>(model).setProperty(model, property);
}

} // namespace

std::vector<Edit> nameEdits() {
    return {
        {"rename",
         Promise::SameValues,
         {},
         "Renames a value or a node. A name that is taken is refused.",
         {{"value", ParameterType::Value, "Value", "The value to rename", false},
          {"node", ParameterType::Node, "Node", "The node to rename", false},
          {"to", ParameterType::Text, "New name", "The new name"}},
         {{.menu = "Edit",
           .title = "Rena&me Node…",
           .fields = {"node", "to"},
           .selected = "node",
           .shortcut = "F2",
           .startsSection = true},
          {"Edit", "Rename Va&lue…", {"value", "to"}, "value", "Shift+F2"}},
         rename,
         nullptr,
         suggestName,
         true},
        {"name_nodes",
         Promise::SameResults,
         {need<StoresNodeNames>},
         "Gives unique names to the nodes whose names are empty or repeated.",
         {},
         {{"Edit", "Name All Nodes…"}},
         nameNodes},
        {"prefix",
         Promise::SameValues,
         {},
         "Puts a prefix before the name of every node and value, inputs and outputs too. Functions keep their own "
         "names.",
         {{"prefix", ParameterType::Text, "Prefix", "The text to put first"}},
         {{.menu = "Model", .title = "&Prefix All Names…", .fields = {"prefix"}, .startsSection = true}},
         prefix},
        {"set_metadata",
         Promise::SameResults,
         {need<HasMetadata>},
         "Sets or removes an entry of the model's metadata, or its description, producer, domain or model version.",
         {{"name", ParameterType::Text, "Name", "The entry's name"},
          {"value", ParameterType::Text, "Value", "Its text; if empty or left out, it is removed", false, {}, true}},
         {{"Model", "Set &Metadata…", {"name", "value"}}},
         setMetadata},
    };
}

} // namespace netwright
