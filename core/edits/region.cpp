#include "core/analysis/query/perimeter.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/formats/open.h"
#include "core/transform/importer.h"
#include "core/transform/opsets.h"
#include "core/transform/surgery.h"

#include "core/edits/parameters/typed_arguments.h"
#include <algorithm>
#include <map>

namespace netwright {
namespace {

struct Region {
    GraphId graph;
    std::vector<NodeId> nodes;
    std::vector<ValueId> entering;
    std::vector<ValueId> leaving;
};

std::string namesOf(const Model& model, std::span<const ValueId> values) {
    std::vector<std::string> names;
    for (const ValueId value : values)
        names.push_back("'" + model.value(value).name + "'");
    return names.empty() ? "none" : listed(names);
}

std::vector<NodeId> fillWithSpecs(Transaction& transaction, const Region& region, Arguments& arguments) {
    Model& model = transaction.model();
    const auto specs = arguments.get<std::vector<NodeSpec>>("with");
    // Outputs come first, so that the specs may be in any order. Other names than the region's are local to the specs.
    std::map<std::string, ValueId> made{{"", {}}};
    for (const NodeSpec& spec : specs)
        for (const std::string& name : spec.outputs) {
            const ValueId existing = arguments.addresses().visibleValue(region.graph, name);
            if (!name.empty() && (made.contains(name) || std::ranges::contains(region.entering, existing)))
                refuse("'{}' already has a producer.", name);
            if (existing && model.value(existing).graph == region.graph && !model.value(existing).isDefined())
                made.emplace(name, existing);
            else if (!name.empty())
                made.emplace(name, model.addValue(region.graph, transaction.freshValueName(name)));
        }

    std::vector<NodeId> added;
    NodeBuilder builder(transaction, region.graph);
    for (const NodeSpec& spec : specs) {
        TypedOperator typed = makeOperator(model, region.graph, spec.op, spec.attributes);
        Node node{.name = spec.name,
                  .op = std::move(typed.op),
                  .attributes = std::move(typed.attributes),
                  .graph = region.graph};
        std::vector<Operand> operands;
        for (const std::string& name : spec.inputs) {
            const ValueId input =
                made.contains(name) ? made[name] : arguments.addresses().visibleValue(region.graph, name);
            const std::optional<AttributeValue> constant = input ? std::nullopt : constantIn(name, true);
            if (!constant && !made.contains(name) && (!input || !model.value(input).isDefined()))
                refuse("The new {} reads '{}', which nothing produces. The values that enter the region are {}.",
                       spec.op, name, namesOf(model, region.entering));
            operands.push_back(constant ? Operand(*constant) : input);
        }
        node.inputs = builder.inputsFor(typed.schemaOrNull(), operands);
        for (const std::string& name : spec.outputs)
            node.outputs.push_back(made[name]);
        builder.infer(added.emplace_back(addNamedNode(transaction, std::move(node))));
    }
    for (const ValueId value : region.leaving)
        if (!model.value(value).producer)
            refuse("None of the new nodes produces '{}', which is read outside the region.", model.value(value).name);
    return added;
}

std::vector<NodeId> fillWithModel(Transaction& transaction, const Region& region, const Model& source,
                                  const Path& path) {
    Model& model = transaction.model();
    const std::vector<ValueId> inputs = fedInputs(source, source.root);
    const std::vector<ValueId> outputs = valuesOf(source.graph(source.root).outputs);
    if (inputs.size() != region.entering.size() || outputs.size() != region.leaving.size())
        refuse("'{}' has {} and {}. Entering the region: {}. Leaving it: {}.", path.filename().string(),
               countOf(inputs, "input"), countOf(outputs, "output"), namesOf(model, region.entering),
               namesOf(model, region.leaving));

    Importer importer(transaction, source, path.stem().string() + "_");
    importer.copyFunctions();
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        const Type& given = transaction.base().analysis.typeOf(region.entering[slot]);
        if (const Value& input = source.value(inputs[slot]); conflicts(input.declared, given))
            refuse("The input '{}' of '{}' is {}, but '{}' is {}.", input.name, path.filename().string(),
                   describe(input.declared), model.value(region.entering[slot]).name, describe(given));
        importer.bind(inputs[slot], region.entering[slot]);
    }
    std::vector<NodeId> added = importer.copyContents(source.root, region.graph);
    importOpsets(model, region.graph, source.opsets);
    for (std::size_t slot = 0; slot < outputs.size(); ++slot)
        replaceReaders(transaction, region.leaving[slot], importer.copyOf(outputs[slot]));
    return added;
}

void replaceNodes(Transaction& transaction, Arguments& arguments) {
    if (arguments.has("with") == arguments.has("model"))
        refuse("Give either 'with' or 'model'.");
    Model& model = transaction.model();
    Region region{.nodes = arguments.nodes("nodes")};
    region.graph = commonGraph(model, region.nodes);
    const bool dropConstants = arguments.get<bool>(withConstants);
    const Perimeter perimeter = findPerimeter(model, Topology(model, region.graph), region.nodes,
                                              dropConstants ? Constants::AsWeights : Constants::AsNodes);
    region.entering = valuesOf(perimeter.inputs);
    region.leaving = valuesOf(perimeter.outputs);
    const std::vector<ValueId> reads = readsOf(model, region.nodes);
    const NodeId last =
        std::ranges::max(region.nodes, {}, [&](NodeId id) { return arguments.addresses().positionOf(id); });

    const Path path = arguments.get<std::string>("model");
    std::vector<VersionPtr> others;
    if (arguments.has("model")) {
        others.push_back(
            makeVersion(openModelAs(*transaction.model().dialect, path, transaction.stop()), transaction.stop()));
        harmonize(transaction, others, region.nodes);
    }
    model.removeNodes(region.nodes);
    for (const NodeId node : others.empty() ? fillWithSpecs(transaction, region, arguments)
                                            : fillWithModel(transaction, region, others.front()->model, path))
        transaction.placeAt(node, last);
    if (dropConstants) {
        std::vector<ValueId> left = reads;
        std::erase_if(left, [&](ValueId id) { return !model.find(id); });
        dropUnreadConstants(model, left);
    }
}

} // namespace

std::vector<Edit> regionEdits() {
    const std::string constants(withConstants);
    return {{"replace_nodes",
             Promise::OtherResults,
             {},
             "Replaces a region with new nodes, which use the names on its perimeter, or with a model, whose inputs "
             "and outputs pair "
             "with the perimeter in order.",
             {{"nodes", ParameterType::Nodes, "Region", "The nodes to replace"},
              {"with", ParameterType::NodeSpecs, "New nodes", "The nodes to put in their place", false},
              {"model", ParameterType::File, "Model", "The model to put in their place", false},
              dropConstantsParameter()},
             {{.menu = "Replace",
               .title = "Replace Region with &Nodes…",
               .fields = {"nodes", "with", constants},
               .selected = "nodes",
               .summary = "The new nodes read the values that enter the region, and must produce those that leave it."},
              {.menu = "Replace",
               .title = "Replace Region with a &Model…",
               .fields = {"nodes", "model", constants},
               .selected = "nodes",
               .summary = "The model's inputs and outputs pair with the values that enter and leave the region, in the "
                          "order in which "
                          "the inspector lists them."}},
             replaceNodes}};
}

} // namespace netwright
