#include "core/analysis/query/perimeter.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/edits/prune.h"
#include "core/graph/dialect.h"
#include "core/transform/importer.h"
#include "core/transform/opsets.h"
#include "core/transform/surgery.h"

#include "core/graph/abilities.h"
#include <algorithm>
#include <utility>

namespace netwright {
namespace {

struct Boundary {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
};

Boundary cutAround(const Model& model, const std::vector<NodeId>& nodes, Constants constants) {
    const Perimeter perimeter = findPerimeter(model, Topology(model, commonGraph(model, nodes)), nodes, constants);
    Boundary cut{valuesOf(perimeter.inputs), valuesOf(perimeter.outputs)};
    // A node that nothing reads would be lost without an output of its own.
    for (const NodeId id : nodes) {
        std::vector<ValueId> outputs = model.node(id).outputs;
        std::erase(outputs, ValueId{});
        if (std::ranges::none_of(outputs, [&](ValueId output) { return model.value(output).isRead(); }))
            cut.outputs.append_range(outputs);
    }
    return cut;
}

/// Attributes that a function took from its caller get the values of its first call, like the shapes that it shows.
void bindAttributes(Model& model, GraphId root, const Model& before, const Function& function) {
    const std::vector<NodeId> nodes = before.allNodes();
    const auto call = std::ranges::find(nodes, function.op, [&](NodeId id) { return before.node(id).op; });
    const std::span<const Attribute> arguments =
        call == nodes.end() ? std::span<const Attribute>() : before.node(*call).attributes;
    for (const NodeId id : model.allNodes())
        if (const Node& node = model.node(id); model.encloses(root, node.graph))
            model.setOperator(id, node.op, bound(node.attributes, arguments, function.parameters));
}

/// Makes a copy of a body or function the main graph. What it captured becomes its inputs and weights.
void promote(Transaction& transaction, GraphId inner, Boundary& cut) {
    Model& model = transaction.model();
    const auto& [before, analysis] = transaction.base();
    const Graph& outer = before.graph(before.root);
    const GraphId root = model.addGraph({.name = outer.name, .record = outer.record});
    Importer importer(transaction, before, std::nullopt);
    std::vector<ValueId> fed = fedInputs(before, inner);
    for (const ValueId capture : capturesOf(before, inner)) {
        const ValueId copy = model.addValue(root, before.value(capture).name);
        importer.bind(capture, copy);
        if (const TensorPtr tensor = constantOf(before, capture))
            model.addWeight(copy, tensor);
        else
            fed.push_back(capture);
    }
    importer.copyContents(inner, root);
    if (const std::optional<Function>& function = before.graph(before.outermost(inner)).function)
        bindAttributes(model, root, before, *function);

    for (std::vector<ValueId>* side : {&fed, &cut.inputs, &cut.outputs})
        for (ValueId& value : *side) {
            const Type& type = analysis.typeOf(value);
            try {
                value = importer.copyOf(value);
            } catch (const std::out_of_range&) {
                refuse("'{}' is not read inside {}.", before.value(value).name, titleOf(before, inner));
            }
            model.retype(value, type);
        }
    std::vector<Port> inputs;
    inputs.reserve(fed.size());
    for (const ValueId value : fed)
        inputs.push_back({value});
    model.setInputs(root, std::move(inputs));
    model.opsets = highestOpsets({model.opsets, before.opsetsFor(inner)});
    model.removeGraph(std::exchange(model.root, root));
}

void keep(Transaction& transaction, const Boundary& cut) {
    Model& model = transaction.model();
    const Graph old = model.graph(model.root);
    std::vector<Port> outputs;
    for (const ValueId value : cut.outputs)
        outputs.push_back(portFor(transaction, value, old.outputs));
    std::vector<Port> inputs;
    std::vector<ValueId> weights;
    for (const ValueId value : cut.inputs) {
        inputs.push_back(portFor(transaction, value, old.inputs));
        if (model.value(value).weight)
            weights.push_back(value);
        // The producer may still be needed for another output.
        detachProducer(transaction, value);
    }
    model.removeWeights(weights);
    model.setOutputs(model.root, std::move(outputs));
    if (const auto* training = model.dialect->ability<HasTrainingGraphs>();
        training && training->dropTrainingGraphs(model))
        transaction.note("Drops the training graph, which was for the whole model.");
    dropUnneeded(model);

    const std::unordered_set<ValueId> named(cut.inputs.begin(), cut.inputs.end());
    for (const Port& port : model.graph(model.root).inputs)
        if (!named.contains(port.value) && model.value(port.value).isRead())
            inputs.push_back(port);
    model.setInputs(model.root, std::move(inputs));
    dropUnreadConstants(model, valuesOf(old.inputs));
}

void extract(Transaction& transaction, Arguments& arguments) {
    const Model& model = transaction.model();
    if (arguments.has("nodes") == arguments.has("outputs") || (arguments.has("nodes") && arguments.has("inputs")))
        refuse("Give either 'outputs', with or without 'inputs', or 'nodes'.");
    Boundary cut = arguments.has("nodes")
                       ? cutAround(model, arguments.nodes("nodes"),
                                   arguments.get<bool>(withConstants) ? Constants::AsWeights : Constants::AsNodes)
                       : Boundary{arguments.values("inputs"), arguments.values("outputs")};
    if (cut.outputs.empty())
        refuse("The part to keep has no outputs.");
    const GraphId graph = model.value(cut.outputs.front()).graph;
    for (const std::vector<ValueId>* side : {&cut.inputs, &cut.outputs})
        for (const ValueId value : *side)
            if (!model.encloses(model.value(value).graph, graph))
                refuse("'{}' and '{}' lie in different graphs.", model.value(value).name,
                       model.value(cut.outputs.front()).name);
    if (graph == model.root)
        return keep(transaction, cut);
    promote(transaction, graph, cut);
    keep(transaction, cut);
    transaction.settle();
}

} // namespace

std::vector<Edit> extractEdits() {
    const std::string constants(withConstants);
    return {{"extract",
             Promise::SameValues,
             {},
             "Keeps one part as a model of its own: what lies between given values, or given nodes with their "
             "perimeter as inputs and outputs.",
             {{"inputs", ParameterType::Values, "Inputs",
               "The values to cut at; the model's inputs that are still needed follow them", false},
              {"outputs", ParameterType::Outputs, "Outputs", "The values to end at", false},
              {"nodes", ParameterType::Nodes, "Nodes", "The nodes to keep", false},
              {constants, ParameterType::Flag, "Bring their constants along",
               "Keeps the Constant nodes that they read, which would otherwise become inputs", false}},
             {{.menu = "Prune",
               .title = "E&xtract to New Tab…",
               .fields = {"nodes", constants},
               .selected = "nodes",
               .shortcut = "Ctrl+E",
               .opensNewTab = true,
               .startsSection = true,
               .summary = "Opens the selection as a model of its own, with its perimeter as inputs and outputs."},
              {.menu = "Prune",
               .title = "Extract Be&tween Values…",
               .fields = {"inputs", "outputs"},
               .selected = "outputs",
               .needsSelection = false,
               .summary = "Keeps only what lies between the inputs and the ticked outputs."}},
             extract}};
}

} // namespace netwright
