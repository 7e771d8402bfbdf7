#include "core/transform/stored.h"

#include "core/graph/abilities.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <array>
#include <set>

namespace netwright {

void store(Transaction& transaction, ValueId value, TensorPtr tensor) {
    Model& model = transaction.model();
    const GraphId graph = model.value(value).graph;
    if (!model.graph(graph).function && model.value(value).outputOf.empty() &&
        (graph == model.root || !listsWeightsAsInputs(model)))
        return model.addWeight(value, std::move(tensor));
    Node constant = constantNodeFor(model, std::move(tensor));
    constant.outputs = {value};
    constant.graph = graph;
    const NodeId added = model.addNode(std::move(constant));
    if (const std::vector<Use>& uses = model.value(value).uses; !uses.empty())
        transaction.placeAt(added, holderIn(model, graph, uses.front().node));
}

ValueId addStored(Transaction& transaction, NodeId reader, std::string_view purpose, TensorPtr tensor) {
    Model& model = transaction.model();
    const Node& node = model.node(reader);
    const std::string name = (node.name.empty() ? node.op.type : node.name) + "_" + std::string(purpose);
    const ValueId value = model.addValue(node.graph, transaction.freshValueName(name));
    store(transaction, value, std::move(tensor));
    if (const NodeId constant = model.value(value).producer)
        transaction.placeAt(constant, reader);
    return value;
}

void replaceConstant(Model& model, ValueId value, TensorPtr tensor) {
    const NodeId producer = model.value(value).producer;
    // What the file says besides the data, such as a description or a quantisation scale, stays with the weight.
    if (const TensorPtr& old = model.value(value).weight; old && !old->external && !old->isSparse() &&
                                                          !tensor->isSparse() && !old->record.empty() &&
                                                          tensor->record.empty()) {
        Tensor described = *tensor;
        described.record = old->record;
        tensor = std::make_shared<const Tensor>(std::move(described));
    }
    if (!producer)
        return model.replaceWeight(value, std::move(tensor));
    Node constant = constantNodeFor(model, std::move(tensor));
    model.setOperator(producer, std::move(constant.op), std::move(constant.attributes));
}

void storeFor(Transaction& transaction, ValueId value, std::span<const Use> uses, TensorPtr tensor) {
    Model& model = transaction.model();
    if (model.value(value).uses.size() == uses.size() && model.value(value).outputOf.empty())
        return replaceConstant(model, value, std::move(tensor));
    const ValueId copy = model.addValue(model.value(value).graph, transaction.freshValueName(model.value(value).name));
    std::set<std::pair<NodeId, int>> moved;
    for (const Use use : uses)
        moved.emplace(use.node, use.slot);
    model.moveUses(value, copy, [&](Use use) { return moved.contains({use.node, use.slot}); });
    store(transaction, copy, std::move(tensor));
}

void setStoredInput(Transaction& transaction, NodeId node, std::size_t slot, TensorPtr tensor) {
    Model& model = transaction.model();
    std::vector<ValueId> inputs = model.node(node).inputs;
    inputs.resize(std::max(inputs.size(), slot + 1));
    const ValueId old = inputs[slot];
    if (old && isStored(model, old))
        return storeFor(transaction, old, std::array{Use{node, static_cast<int>(slot)}}, std::move(tensor));
    inputs[slot] = addStored(transaction, node, "sizes", std::move(tensor));
    model.setInputs(node, std::move(inputs));
    dropUnread(model, {&old, 1});
}

Model withoutStatedShapes(Model model) {
    for (const ValueId id : model.allValues())
        if (const Value& value = model.value(id);
            value.declared.known() && !(value.isInput && value.graph == model.root))
            model.retype(id, withoutShape(value.declared));
    return model;
}

} // namespace netwright
