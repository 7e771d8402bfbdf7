#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/codegen/python.h"
#include "core/codegen/source.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright::codegen {
namespace {

/// What follows the scope, without the suffix that exporters add. Nothing for a name that is only a number.
std::string leafOf(std::string name) {
    name.erase(0, name.rfind('/') + 1);
    if (const auto [stem, number] = splitNumber(name);
        number && (stem.ends_with("_output_") || stem.ends_with(".tmp_") || stem.ends_with(':')))
        name.erase(stem.size() - (stem.ends_with(':') ? 1 : stem.ends_with("_output_") ? 8 : 5));
    // TorchScript numbers the assignments to a variable.
    if (const auto [variable, number] = splitNumber(name);
        number && variable.ends_with('.') && std::ranges::count(variable, '.') == 1 && variable != "input.")
        name = variable;
    const std::string stem = splitNumber(name).first;
    const bool isMadeUp =
        stem.empty() || name.contains("::") || stem == "%" || stem == "val_" || stem == "var" || stem == "input.";
    return isMadeUp ? "" : name.starts_with("node_") ? name.substr(5) : name;
}

/// "blocks.0" for a last step that is only a number, and else just that step.
std::string lastStepOf(const std::vector<std::string>& steps) {
    const std::vector<std::string> parts = split(joined(steps, "."), '.');
    if (parts.empty())
        return "";
    return parseInteger(parts.back()) && parts.size() > 1 ? parts[parts.size() - 2] + "." + parts.back() : parts.back();
}

/// "fc" from "head.fc.weight".
std::string ownerOfWeights(const Model& model, const Node& node) {
    for (const ValueId input : node.inputs)
        if (const std::string name = input && model.value(input).weight ? model.value(input).name : "";
            name.ends_with(".weight"))
            return lastStepOf({name.substr(0, name.size() - 7)});
    return "";
}

} // namespace

std::string Source::nameOf(ValueId value) const {
    const Value& own = model().value(value);
    std::string leaf = snakeCase(leafOf(own.name));
    if (!own.producer)
        return leaf;
    const std::vector<ValueId>& results = model().node(own.producer).outputs;
    return results.size() == 1 || own.name.contains('/') || leaf.empty() ? noteOf(own.producer).name : leaf;
}

void nameNodes(Source& source) {
    const Model& model = source.model();
    // A module that is one statement gives it its name.
    std::map<std::pair<std::vector<int>, std::vector<std::string>>, int> statements;
    const auto callOf = [&](const Source::Note& note) {
        const auto last = std::ranges::find_if(note.path | std::views::reverse,
                                               [&](int part) { return !source.parts[part].function.empty(); });
        return std::vector(note.path.begin(), last.base());
    };
    for (const NodeId id : model.allNodes())
        if (const Source::Note& note = source.noteOf(id); note.isStatement)
            for (std::vector<std::string> scope = note.scope; !scope.empty(); scope.pop_back())
                ++statements[{callOf(note), scope}];
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        Source::Note& note = source.notes[id.index];
        const bool isLayer = node.op == linearOperator() || node.op.type == "LayerNormalization" ||
                             model.dialect->kindOf(node.op) == OperatorKind::Layer ||
                             model.dialect->kindOf(node.op) == OperatorKind::Normalization;
        const std::string result =
            node.outputs.empty() || !node.outputs[0] ? "" : leafOf(model.value(node.outputs[0]).name);
        const std::vector<std::string> choices{
            note.isStatement && statements[{callOf(note), note.scope}] == 1 ? lastStepOf(note.scope) : "",
            isLayer ? ownerOfWeights(model, node) : "",
            isLayer && !node.name.contains('/') ? leafOf(node.name) : "",
            result,
            leafOf(node.name),
            node.op.type};
        const auto chosen =
            std::ranges::find_if(choices, [](const std::string& choice) { return !identifierFrom(choice).empty(); });
        note.name = chosen == choices.end() ? "" : snakeCase(*chosen);
        if (node.op.type == "If" && (note.name == "if" || note.name.starts_with("if_")))
            note.name = "chosen";
    }
    for (Source::Part& part : source.parts)
        part.name = part.name.contains('.')                               ? lastStepOf({part.name})
                    : leafOf(part.name).empty() && !part.function.empty() ? part.function
                                                                          : part.name;
}

} // namespace netwright::codegen
