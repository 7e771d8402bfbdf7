#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/transform/pattern.h"
#include "core/transform/surgery.h"

#include "core/edits/parameters/typed_arguments.h"
#include "core/edits/rewrite.h"
#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

void checkNames(std::span<const NodeSpec> pattern, std::span<const NodeSpec> replacement) {
    std::set<std::string> read{""};
    std::set<std::string> made;
    for (const NodeSpec& spec : pattern) {
        std::ranges::copy_if(spec.inputs, std::inserter(read, read.end()),
                             [](const std::string& name) { return !constantIn(name, false); });
        made.insert_range(spec.outputs);
    }
    std::erase_if(read, [&](const std::string& name) { return !name.empty() && made.contains(name); });
    bool givesResult = false;
    for (const std::string& name : replacement | std::views::transform(&NodeSpec::outputs) | std::views::join) {
        if (!name.empty() && !read.insert(name).second)
            refuse("'{}' already has a producer.", name);
        givesResult |= !name.empty() && made.contains(name);
    }
    for (const NodeSpec& spec : replacement)
        for (const std::string& name : spec.inputs)
            if (!read.contains(name) && !constantIn(name, true))
                refuse("The new {} reads '{}', which neither enters the pattern nor comes from a new node.", spec.op,
                       name);
    if (!givesResult && !replacement.empty())
        refuse("None of the new nodes produces an output of the pattern.");
}

/// The new nodes lie in the module of the last old one, and keep its metadata.
void fill(Transaction& transaction, NodeBuilder& builder, Occurrence occurrence, NodeId anchor,
          std::span<const NodeSpec> specs, std::span<const TypedOperator> operators) {
    Model& model = transaction.model();

    const Node& old = transaction.base().model.node(anchor);
    const std::string scope = old.name.substr(0, old.name.rfind('/') + 1);
    const auto valueFor = [&](const std::string& name) {
        if (!name.empty() && !occurrence.values.contains(name))
            occurrence.values[name] = model.addValue(old.graph, transaction.freshValueName(scope + name));
        return name.empty() ? ValueId{} : occurrence.values.at(name);
    };
    const auto operandFor = [&](const std::string& name) -> Operand {
        const auto makesIt = [&](const NodeSpec& spec) { return std::ranges::contains(spec.outputs, name); };
        const bool isName = occurrence.values.contains(name) || std::ranges::any_of(specs, makesIt);
        if (std::optional<AttributeValue> constant = isName ? std::nullopt : constantIn(name, true))
            return std::move(*constant);
        return valueFor(name);
    };
    const bool hasConstants =
        std::ranges::any_of(specs | std::views::transform(&NodeSpec::inputs) | std::views::join,
                            [](const std::string& name) { return constantIn(name, true).has_value(); });
    for (const auto& [spec, typed] : std::views::zip(specs, operators)) {
        const std::vector<Operand> operands(std::from_range, spec.inputs | std::views::transform(operandFor));
        const NodeId added =
            addNamedNode(transaction, {scope + (spec.name.empty() ? typed.op.type : spec.name),
                                       typed.op,
                                       builder.inputsFor(typed.schemaOrNull(), operands),
                                       {std::from_range, spec.outputs | std::views::transform(valueFor)},
                                       typed.attributes,
                                       old.priority,
                                       old.graph,
                                       old.record});
        transaction.placeAt(added, anchor);
        if (hasConstants)
            builder.infer(added);
    }
}

void rewrite(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Model& before = transaction.base().model;
    const auto pattern = arguments.get<std::vector<NodeSpec>>("match");
    const auto replacement = arguments.get<std::vector<NodeSpec>>("with");
    checkNames(pattern, replacement);
    const std::vector<Occurrence> found =
        findOccurrences(before, patternFrom(pattern, arguments.get<bool>("exact_order")), replacement,
                        arguments.nodes("within"), transaction.stop());
    transaction.note(found.empty() ? "The pattern matches nowhere."
                                   : text("Replaces the pattern in {}.", countOf(found, "place")));

    // A constant that a match holds may be read by others, and goes only once it is not.
    std::vector<NodeId> nodes;
    for (const Occurrence& occurrence : found)
        for (const auto& [spec, node] : std::views::zip(pattern, occurrence.nodes)) {
            const auto makesAgain = [&](const NodeSpec& other) {
                return std::ranges::find_first_of(other.outputs, spec.outputs) != other.outputs.end();
            };
            if (pattern.size() == 1 || !before.dialect->isConstant(before.node(node)) ||
                std::ranges::any_of(replacement, makesAgain))
                nodes.push_back(node);
        }
    std::map<GraphId, NodeBuilder> builders;
    const std::vector<ValueId> reads = readsOf(before, nodes);
    model.removeNodes(nodes);
    // Looking an operator up takes a pass over all functions, so graphs with the same imports share the answer.
    std::map<std::string, std::vector<TypedOperator>> operators;
    const auto importsOf = [&](GraphId graph) {
        std::string imports;
        for (const Opset& opset : model.opsetsFor(graph))
            imports += text("{} {}\n", opset.domain, opset.version);
        return imports;
    };
    for (const Occurrence& occurrence : found) {
        // A body goes with its node, if that matched too.
        const GraphId graph = before.node(occurrence.nodes.front()).graph;
        if (!model.find(graph))
            continue;
        if (!operators.contains(importsOf(graph))) {
            std::vector<TypedOperator> typed;
            for (const NodeSpec& spec : replacement)
                typed.push_back(makeOperator(model, graph, spec.op, spec.attributes));
            operators.try_emplace(importsOf(graph), std::move(typed));
        }
        const NodeId last =
            std::ranges::max(occurrence.nodes, {}, [&](NodeId node) { return arguments.addresses().positionOf(node); });
        fill(transaction, builders.try_emplace(graph, transaction, graph).first->second, occurrence, last, replacement,
             operators.at(importsOf(graph)));
    }
    dropUnreadConstants(model, reads);
}

void suggestPattern(const Model& model, const Selection& selection, Step& step) {
    constexpr std::size_t mostOnAForm = 60;
    NodeSpec outer{.inputs = {"x"}, .outputs = {"y"}};
    std::vector pattern{outer};
    if (!selection.nodes.empty() && selection.nodes.size() <= mostOnAForm)
        std::tie(pattern, outer) = patternOf(model, selection.nodes);
    step.arguments["match"] = pattern;
    step.arguments["with"] = std::vector{outer};
}

} // namespace

Pattern patternFrom(std::vector<NodeSpec> specs, bool hasExactOrder) {
    Pattern pattern{std::move(specs), {}, hasExactOrder};
    for (const NodeSpec& spec : pattern.specs)
        for (const std::string& input : spec.inputs)
            if (std::optional<AttributeValue> constant = constantIn(input, false))
                pattern.constants.emplace(input, std::move(*constant));
    return pattern;
}

std::vector<Edit> rewriteEdits() {
    return {{"rewrite",
             Promise::OtherResults,
             {},
             "Replaces every match of a pattern once, in subgraphs and functions too. Names stand for any value, and * "
             "and a|b work in operators and text attributes.",
             {{"match", ParameterType::NodeSpecs, "Find", "The nodes to look for"},
              {"with", ParameterType::NodeSpecs, "Replace with", "The nodes to put in their place"},
              listOrAll("within", ParameterType::Nodes, "Within", "The nodes that may match; by default all"),
              {"exact_order", ParameterType::Flag, "Inputs only in this order",
               "Do not match the inputs of Add, Mul and their kin the other way round", false}},
             {{.menu = "Replace",
               .title = "&Find and Replace…",
               .fields = {"match", "with", "exact_order"},
               .shortcut = "Ctrl+Shift+H"}},
             rewrite,
             nullptr,
             suggestPattern}};
}

} // namespace netwright
