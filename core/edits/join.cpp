#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/transform/importer.h"
#include "core/transform/opsets.h"
#include "core/transform/size_names.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

namespace netwright {
namespace {

/// One model's share of the joined graph.
struct Placed {
    std::vector<NodeId> nodes;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    /// From its own ports' values to those of the result.
    std::unordered_map<ValueId, ValueId> ports;
};

Placed prefixInPlace(Model& model, const std::string& prefix) {
    prefixNames(model, prefix);
    const Graph& graph = model.graph(model.root);
    Placed placed{graph.nodes, graph.inputs, graph.outputs};
    for (const auto* side : {&graph.inputs, &graph.outputs})
        for (const Port& port : *side)
            placed.ports.emplace(port.value, port.value);
    return placed;
}

Placed import(Transaction& transaction, const Model& source, const std::string& prefix) {
    Model& model = transaction.model();
    const Graph& graph = source.graph(source.root);
    Model untrained = source;
    if (const auto* training = source.dialect->ability<HasTrainingGraphs>();
        training && training->dropTrainingGraphs(untrained))
        refuse("Only the first model of a join can keep its training graph. Extract the whole of the other, which "
               "drops that.");
    Importer importer(transaction, source, prefix);
    importer.copyFunctions();
    Placed placed{importer.copyContents(source.root, model.root), importer.copyOf(graph.inputs),
                  importer.copyOf(graph.outputs)};
    for (const auto* side : {&graph.inputs, &graph.outputs})
        for (const Port& port : *side)
            placed.ports.emplace(port.value, importer.copyOf(port.value));
    if (const auto* metadata = model.dialect->ability<HasMetadata>())
        metadata->mergeProperties(model, source, prefix);
    return placed;
}

/// After an operator that is not known, the declared type is the only one that there is.
void keepTypesOfFormerOutputs(Model& model, std::span<const Placed> placed) {
    std::unordered_set<ValueId> noted(std::from_range, valuesOf(model.graph(model.root).typeNotes));
    for (const Placed& part : placed.first(placed.size() - 1))
        for (const Port& port : part.outputs)
            if (const Value& value = model.value(port.value);
                value.producer && value.declared.known() && noted.insert(port.value).second)
                model.editGraph(model.root).typeNotes.push_back(port);
}

/// Lays the parts side by side in the draft's main graph, still unconnected.
std::vector<Placed> gather(Transaction& transaction, std::span<const VersionPtr> parts, std::size_t own,
                           const JoinPlan& plan) {
    Model& model = transaction.model();
    const std::vector<SizeRenaming> renamings = separateSizeNames(parts, plan);
    std::vector<Placed> placed(parts.size());
    renameSizes(model, renamings[own]);
    placed[own] = prefixInPlace(model, joinPrefix(own));
    for (std::size_t part = 0; part < parts.size(); ++part) {
        if (part == own)
            continue;
        Model source = parts[part]->model;
        renameSizes(source, renamings[part]);
        placed[part] = import(transaction, source, joinPrefix(part));
    }
    std::vector<NodeId> nodes;
    std::vector<Port> inputs;
    for (const Placed& part : placed) {
        nodes.append_range(part.nodes);
        inputs.append_range(part.inputs);
    }
    model.editGraph(model.root).nodes = std::move(nodes);
    model.setInputs(model.root, std::move(inputs));
    model.setOutputs(model.root, placed.back().outputs);
    if (model.dialect->ability<StoresInnerShapes>())
        keepTypesOfFormerOutputs(model, placed);
    transaction.settle();
    return placed;
}

void connect(Transaction& transaction, std::span<const Placed> placed, const JoinPlan& plan) {
    Model& model = transaction.model();
    std::unordered_set<ValueId> fed;
    // Last first, because a part may pass an input straight on to the next.
    for (const JoinPlan::Link& link : std::views::reverse(plan.links)) {
        const ValueId input = placed[link.input.part].ports.at(link.input.value);
        const ValueId output = placed[link.output.part].ports.at(link.output.value);
        fed.insert(input);
        model.moveUses(input, output);
        if (!model.value(input).outputOf.empty())
            addNamedNode(
                transaction,
                {.op = model.dialect->identity(), .inputs = {output}, .outputs = {input}, .graph = model.root});
    }
    std::vector<Port> inputs = model.graph(model.root).inputs;
    std::erase_if(inputs, [&](const Port& port) { return fed.contains(port.value); });
    model.setInputs(model.root, std::move(inputs));
}

void settleUnconnectedOutputs(Transaction& transaction, std::span<const Placed> placed, const JoinPlan& plan,
                              bool keepsThem) {
    std::unordered_set<ValueId> seen;
    for (const JoinPlan::Link& link : plan.links)
        seen.insert(placed[link.output.part].ports.at(link.output.value));
    Model& model = transaction.model();
    std::vector<std::string> dropped;
    for (const Placed& part : placed.first(placed.size() - 1))
        for (const Port& port : part.outputs)
            if (seen.insert(port.value).second)
                keepsThem ? model.addOutput(model.root, port)
                          : dropped.push_back("'" + model.value(port.value).name + "'");
    if (keepsThem)
        std::erase_if(model.editGraph(model.root).typeNotes, [&](const Port& note) {
            return model.find(note.value) && !model.value(note.value).outputOf.empty();
        });
    if (!dropped.empty())
        transaction.note(text("Drops {} that nothing reads: {}.", countOf(dropped, "output"), listed(dropped, 4)));
}

void dropUnusedWeights(Model& model) {
    std::vector<ValueId> weights = model.allValues();
    std::erase_if(weights, [&](ValueId id) { return !model.value(id).weight; });
    dropUnreadConstants(model, weights);
}

void restorePortNames(Model& model) {
    std::vector<ValueId> ports = fedInputs(model, model.root);
    ports.append_range(valuesOf(model.graph(model.root).outputs));
    const auto plainName = [&](ValueId id) { return model.value(id).name.substr(model.value(id).name.find('_') + 1); };
    std::map<std::string, std::unordered_set<ValueId>> claims;
    for (const ValueId port : ports)
        claims[plainName(port)].insert(port);
    for (const ValueId id : model.allValues())
        if (const auto claimed = claims.find(model.value(id).name);
            claimed != claims.end() && model.value(id).graph == model.root)
            claims.erase(claimed);
    for (const auto& [name, claimants] : claims)
        if (claimants.size() == 1)
            model.rename(*claimants.begin(), name);
}

void join(Transaction& transaction, Arguments& arguments) {
    std::vector<VersionPtr> parts;
    for (const std::string& path : arguments.get<std::vector<std::string>>("models"))
        parts.push_back(
            makeVersion(openModelAs(*transaction.model().dialect, path, transaction.stop()), transaction.stop()));
    const std::int64_t position = arguments.has("position") ? arguments.get<std::int64_t>("position") : 1;
    if (parts.empty())
        refuse("Give at least one model to join.");
    if (position < 1 || position > std::ssize(parts) + 1)
        refuse("'position' must be between 1 and {}.", parts.size() + 1);
    const auto own = static_cast<std::size_t>(position - 1);

    harmonize(transaction, parts);
    parts.insert(parts.begin() + position - 1, std::make_shared<const Version>(transaction.base()));
    const JoinPlan plan =
        planJoin(parts, arguments.has("map") ? std::optional(arguments.get<NameMap>("map")) : std::nullopt);
    for (const JoinPlan::Link& link : plan.links)
        if (!link.mismatch.empty())
            throw Refusal(link.mismatch);

    const std::vector<Placed> placed = gather(transaction, parts, own, plan);
    settleUnconnectedOutputs(transaction, placed, plan, arguments.get<bool>("keep_outputs"));
    connect(transaction, placed, plan);
    dropUnusedWeights(transaction.model());
    if (arguments.get<bool>("keep_names"))
        restorePortNames(transaction.model());
}

} // namespace

std::vector<Edit> joinEdits() {
    return {
        {"join",
         Promise::OtherResults,
         {},
         "Chains models, feeding outputs to inputs. They are called g1, g2 and so on, and every name gets that prefix. "
         "Different opsets are converted to the highest.",
         {{"models", ParameterType::Files, "Models", "The other models, in order"},
          {"map", ParameterType::Pairs, "Connections",
           "Which output feeds which input, as g2_x=g1_y; by default they pair by position with the model before",
           false},
          {"keep_names", ParameterType::Flag, "Keep input and output names",
           "Leave the prefix off the result's inputs and outputs, unless they clash", false},
          {"keep_outputs", ParameterType::Flag, "Keep unconnected outputs",
           "Keep the outputs that feed nothing, such as state", false},
          {"position", ParameterType::Integer, "Position", "The place of the open model in the chain; 1 by default",
           false}},
         {{.menu = "Join",
           .title = "&Join Models…",
           .fields = {"models", "map", "keep_names", "keep_outputs", "position"},
           .shortcut = "Ctrl+J"}},
         join}};
}

} // namespace netwright
