#include "core/formats/nni/nodes.h"
#include "core/formats/node_settings.h"
#include "core/graph/names.h"

#include <algorithm>

namespace netwright::nni_format {
namespace {

NodeId nodeNamed(const Model& model, GraphId graph, const std::string& name) {
    for (const NodeId id : model.find(graph) ? model.graph(graph).nodes : std::span<const NodeId>())
        if (model.node(id).name == name)
            return id;
    return {};
}

void refer(Model& model, NodeId id, const std::string& name) {
    std::vector<Attribute> attributes = model.node(id).attributes;
    for (Attribute& attribute : attributes)
        if (attribute.name == "reference" && attribute.value != AttributeValue(name))
            attribute = {attribute.name, name};
    if (attributes != model.node(id).attributes)
        model.setOperator(id, model.node(id).op, std::move(attributes));
}

/// A module that is gone passes to the first node that shared it.
void followReferences(const Model& before, Model& after) {
    std::map<NodeId, NodeId> heirs;
    for (const NodeId id : after.allNodes()) {
        const Node node = after.node(id);
        if (node.op != Operator{"shared"})
            continue;
        const std::string reference = NodeSettings(node).string("reference");
        const Node* old = before.find(id);
        if (!old) {
            // It has come from another model, with a prefix that its module has too.
            const std::string original = jsonIn(node.record).value("name", "");
            if (!original.empty() && node.name.ends_with(original))
                if (const std::string prefixed = node.name.substr(0, node.name.size() - original.size()) + reference;
                    nodeNamed(after, node.graph, prefixed))
                    refer(after, id, prefixed);
            continue;
        }
        const NodeId module = old->op == node.op && NodeSettings(*old).string("reference") == reference
                                  ? nodeNamed(before, old->graph, reference)
                                  : NodeId{};
        if (!module || !bodiesOf(before.node(module)).empty())
            continue;
        const NodeId holder = after.find(module) ? module : heirs.try_emplace(module, id).first->second;
        holder == id ? after.setOperator(id, before.node(module).op, before.node(module).attributes)
                     : refer(after, id, after.node(holder).name);
    }
}

/// "ReLU" stands for PyTorch's module, except among Keras's layers, which have no paths.
void completeTypes(const Model& before, Model& after) {
    const std::vector<NodeId> earlier = before.allNodes();
    if (std::ranges::none_of(earlier, [&](NodeId id) { return before.node(id).op.domain.starts_with("__"); }))
        return;
    for (const NodeId id : after.allNodes())
        if (const Node& node = after.node(id);
            node.op.domain.empty() && (!before.find(id) || before.node(id).op != node.op))
            for (const Schema& schema : operatorTable().schemas())
                if (schema.op.type == node.op.type) {
                    after.setOperator(id, schema.op, std::vector(node.attributes));
                    break;
                }
}

void mendNames(const Model& before, Model& after) {
    Names names;
    for (const NodeId id : after.allNodes())
        names.reserve(after.node(id).name);
    for (const NodeId id : after.allNodes())
        if (const Node& node = after.node(id); !before.find(id) && identifierFor(node.name) != node.name)
            after.rename(id, names.fresh(identifierFor(node.name.empty() ? node.op.type : node.name)));
    // The script would cut the graph's name off the front of an input's.
    for (const ValueId input : fedInputs(after, after.root))
        if (const std::string name = after.value(input).name;
            name.starts_with(rootName) && !(before.find(input) && before.value(input).isInput))
            after.rename(input, "input" + identifierFor(name.substr(rootName.size())));
}

} // namespace

void mend(const Model& before, Model& after) {
    completeTypes(before, after);
    mendNames(before, after);
    followReferences(before, after);
}

} // namespace netwright::nni_format
