#include "core/transform/surgery.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <algorithm>

#include "core/graph/abilities.h"
#include <set>

namespace netwright {
namespace {

/// What to state for an output that `to` takes over from `from`.
Type typeForOutput(const Version& base, const Value& from, ValueId fromId, ValueId to) {
    const Type& own = base.analysis.typeOf(to);
    if (!own.known() || own == base.analysis.inferredOf(fromId).type)
        return conflicts(own, from.declared) ? own : merged(from.declared, own);
    return conflicts(own, withoutSizes(from.declared)) ? own : merged(own, withoutSizes(from.declared));
}

void redirectOutput(Transaction& transaction, GraphId graph, ValueId from, ValueId to) {
    Model& model = transaction.model();
    const Value old = model.value(from);
    const bool isRoot = graph == model.root;
    // An input that is also an output cannot give up its name.
    if (isRoot && old.isInput && !old.weight)
        return;
    const Type type = typeForOutput(transaction.base(), old, from, to);
    if (const Value& target = model.value(to); !target.producer || target.graph != graph || !target.outputOf.empty()) {
        const ValueId copy = model.addValue(graph, transaction.freshValueName(old.name + "_copy"));
        const NodeId identity = addNamedNode(
            transaction, {.op = model.dialect->identity(), .inputs = {to}, .outputs = {copy}, .graph = graph});
        transaction.placeAt(identity, old.producer);
        to = copy;
    }
    if (isRoot || (old.graph == graph && !old.isInput && isKnownByName(model, from))) {
        model.rename(from, transaction.freshValueName(old.name));
        model.rename(to, old.name);
    }
    if (isRoot || old.declared.known())
        model.retype(to, type);
    for (const std::size_t slot : transaction.outputSlotsOf(graph, from))
        transaction.setOutput(graph, slot, to);
}

} // namespace

Port portFor(Transaction& transaction, ValueId value, std::span<const Port> ports) {
    if (const auto found = std::ranges::find(ports, value, &Port::value); found != ports.end())
        return *found;
    const Type& known = transaction.base().analysis.typeOf(value);
    transaction.model().retype(value, known.known() ? known : transaction.model().value(value).declared);
    return {value};
}

void replaceReaders(Transaction& transaction, ValueId from, ValueId to, const std::function<bool(NodeId)>& chosen) {
    Model& model = transaction.model();
    const GraphId home = model.value(to).graph;
    model.moveUses(from, to, [&](Use use) {
        return model.encloses(home, model.node(use.node).graph) && (!chosen || chosen(use.node));
    });
    for (const GraphId graph : std::set<GraphId>(std::from_range, model.value(from).outputOf)) {
        const NodeId owner = model.graph(graph).owner;
        if (model.encloses(home, graph) && (!chosen || !owner || chosen(owner)))
            redirectOutput(transaction, graph, from, to);
    }
}

std::vector<ValueId> valuesNeededOutside(const Model& model) {
    std::vector<ValueId> values;
    if (model.dialect->ability<HasOpsets>() && !listsWeightsAsInputs(model))
        values = valuesOf(model.graph(model.root).inputs);
    if (const auto* training = model.dialect->ability<HasTrainingGraphs>())
        values.append_range(training->valuesUsedInTraining(model));
    return values;
}

std::unordered_set<ValueId> valuesKeptUnread(const Model& model) {
    std::unordered_set<ValueId> kept(std::from_range, valuesNeededOutside(model));
    for (const GraphId graph : model.allGraphs())
        for (const Annotation& annotation : model.graph(graph).annotations)
            if (const Value* subject = model.find(annotation.subject);
                subject && (subject->isRead() || subject->producer))
                kept.insert_range(annotation.mentions);
    return kept;
}

void dropUnreadConstants(Model& model, std::span<const ValueId> values) {
    std::vector<NodeId> nodes;
    std::vector<ValueId> weights;
    for (const ValueId id : values) {
        if (!model.find(id) || model.value(id).isRead() || !isStored(model, id))
            continue;
        const Value& value = model.value(id);
        value.producer ? nodes.push_back(value.producer) : weights.push_back(id);
    }
    if (weights.empty() && nodes.empty())
        return;
    const std::unordered_set<ValueId> kept = valuesKeptUnread(model);
    std::erase_if(weights, [&](ValueId id) { return kept.contains(id); });
    std::erase_if(nodes, [&](NodeId id) { return kept.contains(model.node(id).outputs.front()); });
    model.removeWeights(weights);
    model.removeNodes(nodes);
}

std::vector<ValueId> readsOf(const Model& model, std::span<const NodeId> nodes) {
    std::vector<ValueId> reads;
    for (const NodeId node : nodes)
        reads.append_range(readsOf(model, node));
    return reads;
}

void dropUnread(Model& model, std::span<const ValueId> values) {
    // The uses by nodes that are to go are counted off, so that all can be removed at once.
    std::unordered_map<ValueId, std::size_t> lostUses;
    const auto isUnread = [&](ValueId id) {
        return !id || (model.value(id).outputOf.empty() && model.value(id).uses.size() == lostUses[id]);
    };
    std::set<NodeId> dead;
    for (std::vector<ValueId> pending(std::from_range, values); !pending.empty();) {
        const Value* value = model.find(pending.back());
        pending.pop_back();
        const Node* node = value ? model.find(value->producer) : nullptr;
        if (!node || !std::ranges::all_of(node->outputs, isUnread) || !dead.insert(value->producer).second)
            continue;
        for (const ValueId input : node->inputs)
            ++lostUses[input];
        pending.append_range(node->inputs);
    }
    const std::vector<NodeId> nodes(std::from_range, dead);
    std::vector<ValueId> reads = readsOf(model, nodes);
    reads.append_range(values);
    model.removeNodes(nodes);
    dropUnreadConstants(model, reads);
}

ValueId detachProducer(Transaction& transaction, ValueId value) {
    Model& model = transaction.model();
    const Value old = model.value(value);
    if (!old.producer)
        return {};
    const ValueId spare = model.addValue(old.graph, transaction.freshValueName(old.name + "_unused"));
    std::vector<ValueId> outputs = model.node(old.producer).outputs;
    std::ranges::replace(outputs, value, spare);
    model.setOutputs(old.producer, std::move(outputs));
    return spare;
}

ValueId addInputFor(Transaction& transaction, GraphId graph, const std::string& name, const Type& type) {
    Model& model = transaction.model();
    std::map<GraphId, ValueId> added;
    const auto feed = [&](this const auto& self, GraphId outer) -> ValueId {
        if (added.contains(outer))
            return added[outer];
        const ValueId input = added[outer] = model.addValue(outer, transaction.freshValueName(name));
        std::vector<Port> inputs = model.graph(outer).inputs;
        inputs.push_back({input});
        model.setInputs(outer, inputs);
        const std::optional<Function> function = model.graph(outer).function;
        if (!function)
            model.retype(input, type);
        for (const NodeId call : function ? model.allNodes() : std::vector<NodeId>())
            if (model.node(call).op == function->op) {
                std::vector<ValueId> given = model.node(call).inputs;
                given.resize(inputs.size() - 1);
                given.push_back(self(model.outermost(model.node(call).graph)));
                model.setInputs(call, std::move(given));
            }
        return input;
    };
    return feed(model.outermost(graph));
}

void prefixNames(Model& model, const std::string& prefix) {
    for (const ValueId id : model.allValues())
        if (model.outermost(model.value(id).graph) == model.root && !isKnownByName(model, id))
            model.rename(id, prefix + model.value(id).name);
    for (const NodeId id : model.allNodes())
        if (const Node& node = model.node(id); !node.name.empty() && model.outermost(node.graph) == model.root)
            model.rename(id, prefix + node.name);
}

} // namespace netwright
