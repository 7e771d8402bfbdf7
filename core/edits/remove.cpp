#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/edits/surgery.h"
#include "core/graph/dialect.h"

#include <algorithm>

namespace netwright {
namespace {

/// A value of a body becomes an input of the model that the body captures, since the body's own are fixed.
Port openAsInput(Transaction& transaction, ValueId id) {
    Model& model = transaction.model();
    const Value value = model.value(id);
    if (value.graph == model.root)
        return portFor(transaction, id);
    if (model.outermost(value.graph) != model.root)
        refuse("'{}' is still read inside a function. Make it an input, or bypass or replace its node.", value.name);
    const ValueId input = model.addValue(model.root, value.name);
    model.retype(input, transaction.base().analysis.typeOf(id));
    // The name may be in use in the main graph, or hidden by a body in between.
    if (std::ranges::count(model.allValues(), value.name, [&](ValueId other) { return model.value(other).name; }) > 2)
        model.rename(input, transaction.freshValueName(value.name));
    replaceReaders(transaction, id, input);
    return {input};
}

void deleteNodes(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Model& before = transaction.base().model;
    const std::vector<NodeId> nodes = arguments.nodes("nodes");
    const std::vector<ValueId> reads = readsOf(model, nodes);
    model.removeNodes(nodes);

    std::vector<Port> outputs = model.graph(model.root).outputs;
    std::erase_if(outputs, [&](const Port& port) {
        return before.value(port.value).producer && !model.value(port.value).producer &&
               model.value(port.value).uses.empty();
    });
    // With its last nodes gone, the model ends at what fed them.
    if (outputs.empty())
        for (const ValueId read : reads)
            if (const Value& value = model.value(read); value.graph == model.root && value.producer &&
                                                        !isStored(model, read) &&
                                                        !std::ranges::contains(outputs, read, &Port::value))
                outputs.push_back(portFor(transaction, read));
    model.setOutputs(model.root, std::move(outputs));

    std::vector<Port> inputs = model.graph(model.root).inputs;
    for (const NodeId node : nodes)
        for (const ValueId output : before.node(node).outputs)
            if (output && model.value(output).isRead())
                inputs.push_back(openAsInput(transaction, output));
    model.setInputs(model.root, std::move(inputs));
    if (arguments.get<bool>(withConstants))
        dropUnreadConstants(model, reads);
}

std::string whyNotBypass(const Model& model, const Selection& selection) {
    for (const NodeId id : selection.nodes)
        if (const Node& node = model.node(id); node.inputs.empty() || !node.inputs.front())
            return text("Node {} has no first input to pass on.", Addresses(model).mention(id));
    return "";
}

void bypass(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const std::vector<NodeId> nodes = arguments.nodes("nodes");
    if (const std::string reason = whyNotBypass(model, {nodes}); !reason.empty())
        throw Refusal(reason);
    const std::vector<ValueId> reads = readsOf(model, nodes);

    // Each output is traced to its source outside the bypassed nodes, so that their order does not matter.
    std::unordered_map<ValueId, ValueId> sources;
    std::vector<ValueId> outputs;
    for (const NodeId id : nodes)
        for (const ValueId output : model.node(id).outputs)
            if (output) {
                sources.emplace(output, model.node(id).inputs.front());
                outputs.push_back(output);
            }
    model.removeNodes(nodes);
    for (const ValueId output : outputs) {
        std::vector<ValueId> path{output};
        while (sources.contains(path.back())) {
            if (path.size() > sources.size())
                refuse("The nodes around '{}' feed each other, so there is nothing to pass on.",
                       model.value(output).name);
            path.push_back(sources.at(path.back()));
        }
        for (const ValueId passed : std::span(path).first(path.size() - 1))
            sources[passed] = path.back();
        replaceReaders(transaction, output, path.back());
    }
    if (arguments.get<bool>(withConstants))
        dropUnreadConstants(model, reads);
}

} // namespace

std::vector<Edit> removeEdits() {
    const std::vector<std::string> fields{"nodes", std::string(withConstants)};
    return {
        {"delete",
         "Removes nodes. Values that other nodes still read become inputs of the model.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to remove"}, dropConstantsParameter()},
         {{"Graph", "&Delete…", fields, "nodes", "Del"}},
         deleteNodes},
        {"bypass",
         "Removes nodes, and gives their readers each node's first input instead.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to bypass"}, dropConstantsParameter()},
         {{"Graph", "&Bypass…", fields, "nodes", "Ctrl+B"}},
         bypass,
         whyNotBypass},
    };
}

} // namespace netwright
