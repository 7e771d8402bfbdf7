#include "core/analysis/topology.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/abilities.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// Those that train, and all that depends on them, such as the logging of a gradient.
std::vector<NodeId> trainingNodesOf(const Model& model) {
    const Topology topology(model, model.root);
    std::vector<int> starts;
    for (int position = 0; position < topology.size(); ++position)
        if (roleIn(model, model.node(topology.node(position))) != Role::Forward)
            starts.push_back(position);
    std::vector<NodeId> nodes;
    for (const auto& [position, marked] : std::views::enumerate(markDescendants(topology, starts)))
        if (marked)
            nodes.push_back(topology.node(static_cast<int>(position)));
    return nodes;
}

void keepInference(Transaction& transaction, Arguments&) {
    Model& model = transaction.model();
    std::vector<NodeId> training = trainingNodesOf(model);
    // With no gradient to stop, it only hands its input on.
    for (const NodeId id : std::vector(model.graph(model.root).nodes))
        if (const Node node = model.node(id); node.op.type == "StopGradient" && node.inputs.size() == 1 &&
                                              node.outputs.size() == 1 && node.inputs[0] && node.outputs[0] &&
                                              !std::ranges::contains(training, id)) {
            replaceReaders(transaction, node.outputs[0], node.inputs[0]);
            training.push_back(id);
        }
    const std::vector<ValueId> wereRead = readsOf(model, training);
    model.removeNodes(training);
    for (const NodeId id : std::vector(model.graph(model.root).nodes))
        if (auto attributes = abilityOf<MarksTraining>(model).inTestMode(model.node(id))) {
            model.setOperator(id, model.node(id).op, std::move(*attributes));
            // The statistics and masks that only training has.
            std::vector<ValueId> outputs = model.node(id).outputs;
            const Schema* schema = model.dialect->schema(model.node(id).op, model.opsets);
            while (schema && outputs.size() > schema->fewestOutputs &&
                   (!outputs.back() || model.value(outputs.back()).uses.empty()))
                outputs.pop_back();
            model.setOutputs(id, std::move(outputs));
        }

    std::vector<Port> outputs = model.graph(model.root).outputs;
    std::erase_if(outputs, [&](const Port& port) { return !model.value(port.value).isDefined(); });
    // What only training read, such as the loss, is a result now.
    for (const ValueId id : wereRead)
        if (const Value& value = model.value(id); value.producer && std::ranges::all_of(value.uses, [&](Use use) {
                                                      return model.node(use.node).outputs.empty();
                                                  })) {
            const Node& maker = model.node(value.producer);
            if (!model.dialect->isScratch(maker, std::ranges::find(maker.outputs, id) - maker.outputs.begin()) &&
                !std::ranges::contains(outputs, id, &Port::value))
                outputs.push_back(portFor(transaction, id));
        }
    if (outputs.empty())
        refuse("Nothing would be left that yields a result.");
    model.setOutputs(model.root, std::move(outputs));
    dropUnreadConstants(model, wereRead);
    std::vector<Port> inputs = model.graph(model.root).inputs;
    std::erase_if(inputs, [&](const Port& port) {
        return !model.value(port.value).isRead() && std::ranges::contains(wereRead, port.value);
    });
    model.setInputs(model.root, std::move(inputs));
}

} // namespace

std::vector<Edit> trainingEdits() {
    return {
        {"inference_only",
         Promise::OtherResults,
         {need<MarksTraining>},
         "Drops gradient and optimiser operators with all that depends on them, and switches the rest to test mode.",
         {},
         {{.menu = "Prune", .title = "Keep Only &Inference…", .startsSection = true}},
         keepInference}};
}

} // namespace netwright
