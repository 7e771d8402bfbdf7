// Replaces calls with what they call.

#include "core/analysis/inference/expansion.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/transform/importer.h"
#include "core/transform/opsets.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

constexpr std::string_view modelCall = "_ModelFunctionCall";

/// What a graph states of its own values need not hold for each call.
void forgetStatedTypes(Model& model, GraphId graph) {
    for (const NodeId node : model.graph(graph).nodes)
        for (const ValueId output : model.node(node).outputs)
            if (output && model.value(output).declared.known())
                model.retype(output, {});
    model.editGraph(graph).typeNotes.clear();
}

std::string prefixFor(const Node& call) {
    return (call.name.empty() ? call.op.type : call.name) + "/";
}

/// Copies a graph to where a removed call was. Its inputs must be bound already.
std::vector<NodeId> expand(Transaction& transaction, Importer& importer, const Model& source, GraphId callee,
                           NodeId id) {
    const Node& call = transaction.base().model.node(id);
    std::set<ValueId> bound;
    std::vector<std::pair<ValueId, ValueId>> copies;
    for (const auto& [port, output] : std::views::zip(source.graph(callee).outputs, call.outputs)) {
        if (output && source.value(port.value).producer && bound.insert(port.value).second)
            importer.bind(port.value, output);
        else if (output)
            copies.emplace_back(port.value, output);
    }
    std::vector<NodeId> added =
        importer.copyContents(callee, call.graph, [&](Node& node) { node.priority = call.priority; });
    for (const auto& [theirs, output] : copies)
        added.push_back(addNamedNode(transaction, {.op = source.dialect->identity(),
                                                   .inputs = {importer.copyOf(theirs)},
                                                   .outputs = {output},
                                                   .graph = call.graph}));
    for (const NodeId node : added)
        transaction.placeAt(node, id);
    return added;
}

/// Gives the attributes that refer to the function's the values of this call, in bodies too.
void bindAttributes(Model& model, std::span<const NodeId> nodes, const Node& call, const Function& function) {
    for (const NodeId id : nodes) {
        const Node node = model.node(id);
        for (const GraphId body : bodiesOf(node))
            bindAttributes(model, std::vector(model.graph(body).nodes), call, function);
        std::vector<Attribute> attributes = bound(node.attributes, call.attributes, function.parameters);
        for (Attribute& attribute : attributes) {
            if (attribute.reference.empty())
                continue;
            const Attribute* given = findAttribute(call.attributes, attribute.reference);
            if (!given || given->reference.empty())
                refuse("{} takes the graph '{}' as an attribute, and cannot be inlined.", function.op.type,
                       attribute.reference);
            refuse("{} gets '{}' from the function that calls it. Inline that function too.", function.op.type,
                   attribute.reference);
        }
        if (attributes != node.attributes)
            model.setOperator(id, node.op, std::move(attributes));
    }
}

class Inliner {
public:
    Inliner(Transaction& transaction, std::map<Operator, GraphId> chosen)
        : m_transaction(transaction), m_model(transaction.model()), m_chosen(std::move(chosen)) {}

    void run() {
        checkExpansion(m_model, callsOutside(), m_chosen);
        std::vector<Opsets> lists{m_model.opsets};
        for (const GraphId function : m_chosen | std::views::values)
            lists.push_back(m_model.graph(function).function->opsets);
        raiseOpsets(m_transaction, highestOpsets(lists));

        // Outermost first, so that each call has real values for its attributes.
        Model source = m_model;
        for (const GraphId function : m_chosen | std::views::values)
            forgetStatedTypes(source, function);
        for (std::vector<NodeId> calls = callsOutside(); !calls.empty(); calls = callsOutside()) {
            m_model.removeNodes(calls);
            for (const NodeId call : calls)
                inlineCall(source, call);
            m_transaction.settle();
        }
        for (const auto& [op, function] : m_chosen) {
            m_model.removeGraph(function);
            dropImportIfUnused(m_model, op.domain);
        }
    }

private:
    std::vector<NodeId> callsOutside() const {
        std::vector<NodeId> calls = m_model.allNodes();
        std::erase_if(calls, [&](NodeId id) {
            const std::optional<Function>& around = m_model.graph(m_model.outermost(m_model.node(id).graph)).function;
            return !m_chosen.contains(m_model.node(id).op) || (around && m_chosen.contains(around->op));
        });
        return calls;
    }

    void inlineCall(const Model& source, NodeId id) {
        stopIfAsked(m_transaction.stop());
        const Node& call = m_transaction.base().model.node(id);
        const Graph& callee = source.graph(m_chosen.at(call.op));
        if (call.inputs.size() > callee.inputs.size() || call.outputs.size() > callee.outputs.size())
            refuse("{} has more inputs or outputs than its function.",
                   Addresses(m_transaction.base().model).mention(id));
        Importer importer(m_transaction, source, prefixFor(call));
        importer.prefixInsideFunctions();
        for (std::size_t slot = 0; slot < callee.inputs.size(); ++slot)
            importer.bind(callee.inputs[slot].value, slot < call.inputs.size() ? call.inputs[slot] : ValueId{});
        bindAttributes(m_model, expand(m_transaction, importer, source, m_chosen.at(call.op), id), call,
                       *callee.function);
        importOpsets(m_model, call.graph, callee.function->opsets);
    }

    Transaction& m_transaction;
    Model& m_model;
    std::map<Operator, GraphId> m_chosen;
};

void inlineFunctions(Transaction& transaction, Arguments& arguments) {
    const std::map<Operator, GraphId> all = transaction.model().functionsByOperator();
    std::map<Operator, GraphId> chosen;
    for (const std::string& name : arguments.get<std::vector<std::string>>("functions")) {
        const auto isNamed = [&](const auto& entry) {
            return entry.first.qualified() == name || entry.first.type == name;
        };
        if (std::ranges::none_of(all, isNamed))
            refuse("There is no function '{}'.{}", name,
                   suggestion(name, std::vector(std::from_range,
                                                all | std::views::keys | std::views::transform(&Operator::qualified))));
        chosen.insert_range(all | std::views::filter(isNamed));
    }
    if (!all.empty())
        Inliner(transaction, chosen.empty() ? all : chosen).run();
}

void suggestFunctions(const Model& model, const Selection& selection, Step& step) {
    std::set<std::string> names;
    for (const NodeId node : selection.nodes)
        if (model.functionsByOperator().contains(model.node(node).op))
            names.insert(model.node(node).op.qualified());
    step.arguments["functions"] = std::vector(std::from_range, names);
}

/// Ids are often addresses, which a double would round.
std::string identifierIn(const TensorPtr& tensor) {
    if (tensor->element == ElementType::Int64 || tensor->element == ElementType::UInt64)
        return std::to_string(unpackIntegers(plainForm(tensor)->packed()).at(0));
    return tensor->strings.empty() ? text("{}", readNumbers(*plainForm(tensor), 0, 1).front())
                                   : tensor->strings.front();
}

/// Feeds a model's inputs: those in the map from the values that it names, and the rest from the call's in order.
void bindInputs(Importer& importer, const Model& source, const Version& base, NodeId id, const NameMap& map) {
    Addresses addresses(base.model);
    const Node& call = base.model.node(id);
    std::vector<ValueId> given(call.inputs.begin() + 1, call.inputs.end());
    std::map<ValueId, ValueId> feeds;
    for (const ValueId input : fedInputs(source, source.root))
        if (const auto mapped = map.find(source.value(input).name); mapped != map.end()) {
            feeds[input] = addresses.visibleValue(call.graph, mapped->second);
            if (!feeds[input])
                refuse("There is no value '{}' that {} could read.", mapped->second, addresses.mention(id));
            std::erase(given, feeds[input]);
        }
    std::size_t next = 0;
    for (const ValueId input : fedInputs(source, source.root)) {
        const Value& formal = source.value(input);
        const ValueId feed = feeds.contains(input) ? feeds[input] : next < given.size() ? given[next++] : ValueId{};
        if (!feed)
            refuse("{} gives nothing for its model's input '{}'.", addresses.mention(id), formal.name);
        if (conflicts(formal.declared, base.analysis.typeOf(feed)))
            refuse("The input '{}' is {}, but {} gives it {}.", formal.name, describe(formal.declared),
                   addresses.mention(id), describe(base.analysis.typeOf(feed)));
        importer.bind(input, feed);
    }
    if ((next < given.size() && feeds.empty()) || call.outputs.size() > source.graph(source.root).outputs.size())
        refuse("{} has more inputs or outputs than its model.", addresses.mention(id));
}

void unfold(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const auto files = arguments.get<NameMap>("models");
    std::map<std::string, std::vector<NodeId>> calls;
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        if (node.op.type != modelCall)
            continue;
        const TensorPtr tensor = node.inputs.empty() || !node.inputs[0] ? nullptr : constantOf(model, node.inputs[0]);
        if (!tensor || tensor->elementCount() != 1)
            refuse("The first input of {} must be a constant id.", arguments.addresses().mention(id));
        const std::string key = identifierIn(tensor);
        if (!files.contains(key))
            refuse("{} calls the model {}, which is not among those given.", arguments.addresses().mention(id), key);
        calls[key].push_back(id);
    }
    if (calls.empty())
        refuse("The model has no {} nodes.", modelCall);
    std::vector<VersionPtr> models;
    for (const std::string& key : calls | std::views::keys)
        models.push_back(makeVersion(openModelAs(*transaction.model().dialect, files.at(key), transaction.stop()),
                                     transaction.stop()));
    harmonize(transaction, models);

    const Version& base = transaction.base();
    for (const auto& [nodes, called] : std::views::zip(calls | std::views::values, models)) {
        Model source = called->model;
        forgetStatedTypes(source, source.root);
        Importer withFunctions(transaction, source, "");
        withFunctions.copyFunctions();
        const std::vector<ValueId> reads = readsOf(model, nodes);
        model.removeNodes(nodes);
        std::vector<ValueId> weights;
        for (const NodeId id : nodes) {
            const Node& call = base.model.node(id);
            Importer importer = withFunctions.withPrefix(prefixFor(call));
            bindInputs(importer, source, base, id, arguments.get<NameMap>("map"));
            // Calls share the weights that they can all see.
            for (const auto& [theirs, ours] : std::views::zip(source.graph(source.root).weights, weights))
                if (model.encloses(model.value(ours).graph, call.graph))
                    importer.bind(theirs, ours);
            expand(transaction, importer, source, source.root, id);
            importOpsets(model, call.graph, source.opsets);
            for (const ValueId weight : source.graph(source.root).weights)
                weights.push_back(importer.copyOf(weight));
        }
        dropUnreadConstants(model, reads);
        dropUnreadConstants(model, weights);
        dropImportIfUnused(model, base.model.node(nodes.front()).op.domain);
    }
}

} // namespace

std::vector<Edit> callEdits() {
    return {
        {"inline",
         Promise::SameResults,
         {need<HasOnnxOperators>},
         "Replaces the calls of local functions with their contents, and drops the functions.",
         {listOrAll("functions", ParameterType::Names, "Functions", "The functions to inline; by default all")},
         {{.menu = "Replace", .title = "&Inline Functions…", .fields = {"functions"}, .startsSection = true}},
         inlineFunctions,
         [](const Model& model, const Selection&) -> std::string {
             return model.functions.empty() ? "The model has no functions." : "";
         },
         suggestFunctions},
        {"unfold",
         Promise::OtherResults,
         {need<HasOnnxOperators>},
         "Replaces each _ModelFunctionCall node with the model that its first input, a constant id, stands for.",
         {{"models", ParameterType::FilesByName, "Models", "The file for each id, as 7=model.onnx"},
          {"map",
           ParameterType::Pairs,
           "Inputs",
           "The value that feeds an input of those models, as input=value; by default the call's, in order",
           false,
           {},
           true}},
         {{"Replace", "&Unfold Model Calls…", {"models", "map"}}},
         unfold},
    };
}

} // namespace netwright
