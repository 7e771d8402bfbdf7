#include "core/edits/prune.h"

#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/transform/surgery.h"

#include <set>

namespace netwright {
namespace {

void prune(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    if (arguments.has("outputs")) {
        std::vector<Port> outputs;
        for (const ValueId value : arguments.values("outputs")) {
            if (model.value(value).graph != model.root)
                refuse("'{}' lies inside a subgraph or a function, so it cannot be an output of the model.",
                       model.value(value).name);
            outputs.push_back(portFor(transaction, value, model.graph(model.root).outputs));
        }
        if (outputs.empty())
            refuse("Name at least one output to keep.");
        model.setOutputs(model.root, std::move(outputs));
    }
    dropUnneeded(model);
}

} // namespace

void dropUnneeded(Model& model, std::span<const ValueId> sparedValues, std::span<const GraphId> sparedFunctions) {
    const auto functions = model.functionsByOperator();
    std::unordered_multimap<ValueId, ValueId> mentions;
    for (const GraphId graph : model.allGraphs())
        for (const Annotation& annotation : model.graph(graph).annotations)
            for (const ValueId mention : annotation.mentions)
                if (model.find(mention))
                    mentions.emplace(annotation.subject, mention);

    std::vector<bool> neededValues(model.valueCapacity());
    std::vector<bool> neededNodes(model.nodeCapacity());
    std::set<GraphId> neededGraphs;
    std::vector<ValueId> pending;
    const auto needGraph = [&](GraphId graph) {
        if (neededGraphs.insert(graph).second) {
            pending.append_range(valuesOf(model.graph(graph).outputs));
            pending.append_range(fedInputs(model, graph));
            for (const NodeId node : model.graph(graph).nodes)
                if (model.dialect->hasEffects(model, model.node(node)))
                    pending.append_range(model.node(node).outputs);
        }
    };
    needGraph(model.root);
    std::ranges::for_each(model.dialect->hasFunctionsAsEntryPoints() ? model.functions : sparedFunctions, needGraph);
    std::ranges::copy_if(sparedValues, std::back_inserter(pending), [&](ValueId id) { return model.find(id); });
    pending.append_range(valuesNeededOutside(model));
    while (!pending.empty()) {
        const ValueId value = pending.back();
        pending.pop_back();
        if (!value || neededValues[value.index])
            continue;
        neededValues[value.index] = true;
        for (auto [mention, end] = mentions.equal_range(value); mention != end; ++mention)
            pending.push_back(mention->second);
        const NodeId producer = model.value(value).producer;
        if (!producer || neededNodes[producer.index])
            continue;
        neededNodes[producer.index] = true;
        const Node& node = model.node(producer);
        pending.append_range(node.inputs);
        for (const GraphId body : bodiesOf(node))
            needGraph(body);
        if (const auto called = functions.find(node.op); called != functions.end())
            needGraph(called->second);
    }

    for (const GraphId function : std::vector(model.functions))
        if (!neededGraphs.contains(function))
            model.removeGraph(function);
    std::vector<NodeId> nodes = model.allNodes();
    std::erase_if(nodes, [&](NodeId id) { return neededNodes[id.index]; });
    model.removeNodes(nodes);
    std::vector<ValueId> weights = model.allValues();
    std::erase_if(weights, [&](ValueId id) { return neededValues[id.index] || !model.value(id).weight; });
    model.removeWeights(weights);
}

std::vector<Edit> pruneEdits() {
    return {{"prune",
             Promise::SameValues,
             {},
             "Drops the nodes, weights, declared types and functions that the outputs do not need, in subgraphs too.",
             {listOrAll("outputs", ParameterType::Outputs, "Outputs",
                        "The values to keep as the model's outputs; by default, those that it has")},
             {{"Prune", "&Prune Unused…"},
              {.menu = "Prune",
               .title = "&Keep What Outputs Need…",
               .fields = {"outputs"},
               .selected = "outputs",
               .needsSelection = false,
               .summary = "Makes the ticked values the model's outputs, and drops all that they do not need."}},
             prune}};
}

} // namespace netwright
