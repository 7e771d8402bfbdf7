#include "core/analysis/query/perimeter.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/dialect.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <unordered_set>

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

void skip(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const auto& [before, analysis] = transaction.base();
    const std::vector<NodeId> nodes = arguments.nodes("nodes");
    const Topology topology(before, commonGraph(before, nodes));
    const Perimeter perimeter = findPerimeter(before, topology, nodes, Constants::AsWeights);
    const std::unordered_set<NodeId> inside(std::from_range, nodes);
    // Of several that would fit, the one that is made last is the main path.
    std::vector<ValueId> entering = valuesOf(perimeter.inputs);
    std::ranges::stable_sort(entering, std::greater(),
                             [&](ValueId id) { return topology.position(before.value(id).producer); });
    std::vector<std::string> bridges;
    std::vector<ValueId> leaving = valuesOf(perimeter.outputs);
    for (const ValueId value : leaving) {
        const Type& type = analysis.typeOf(value);
        const auto source = std::ranges::find(entering, type, [&](ValueId id) { return analysis.typeOf(id); });
        if (source == entering.end() || !type.shape || !std::ranges::all_of(*type.shape, &Dim::known))
            continue;
        bridges.push_back(text("'{}' for '{}'", before.value(*source).name, before.value(value).name));
        replaceReaders(transaction, value, *source,
                       [&](NodeId reader) { return !inside.contains(holderIn(model, topology.graph(), reader)); });
    }
    if (bridges.empty())
        refuse("Nothing enters these nodes with the type and shape of what leaves them, so they cannot be skipped.");
    transaction.note(text("Passes on {}.", listed(bridges, 2)));

    std::vector<Port> outputs = model.graph(model.root).outputs;
    std::erase_if(outputs, [&](const Port& port) { return inside.contains(model.value(port.value).producer); });
    model.setOutputs(model.root, std::move(outputs));
    for (const NodeId node : nodes)
        leaving.append_range(before.node(node).outputs);
    dropUnread(model, leaving);
    std::vector<Port> inputs = model.graph(model.root).inputs;
    std::erase_if(inputs, [&](const Port& port) {
        return !model.value(port.value).isRead() && before.value(port.value).isRead();
    });
    model.setInputs(model.root, std::move(inputs));
}

} // namespace

std::vector<Edit> removeEdits() {
    const std::vector<std::string> fields{"nodes", std::string(withConstants)};
    return {
        {"delete",
         Promise::OtherResults,
         {},
         "Removes nodes. Values that other nodes still read become inputs of the model.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to remove"}, dropConstantsParameter()},
         {{.menu = "Prune",
           .title = "&Delete…",
           .fields = fields,
           .selected = "nodes",
           .shortcut = "Del",
           .startsSection = true}},
         deleteNodes},
        {"bypass",
         Promise::OtherResults,
         {},
         "Removes nodes, and gives their consumers each node's first input instead.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to bypass"}, dropConstantsParameter()},
         {{"Prune", "&Bypass…", fields, "nodes", "Ctrl+B"}},
         bypass,
         whyNotBypass,
         nullptr,
         true},
        {"skip",
         Promise::OtherResults,
         {},
         "Takes a layer or block out as a whole: what enters it is passed on in place of the result with the same "
         "shape. Inputs and outputs that only it used or made go too.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to take out"}},
         {{"Prune", "Skip a B&lock…", {"nodes"}, "nodes", "Ctrl+Del"}},
         skip},
    };
}

} // namespace netwright
