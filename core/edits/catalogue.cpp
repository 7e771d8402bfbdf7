#include "core/edits/catalogue.h"

#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/edits/parameters/kinds.h"
#include "core/files/read_log.h"
#include "core/graph/abilities.h"

#include "core/edits/port_ranks.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

void checkArguments(const Edit& edit, const Step& step) {
    for (const auto& [name, argument] : step.arguments) {
        const Parameter& parameter = edit.parameter(name);
        if (parameter.type == ParameterType::Choice &&
            !std::ranges::contains(parameter.choices, std::get<std::string>(argument)))
            refuse("'{}' cannot be '{}'. The choices are {}.", name, std::get<std::string>(argument),
                   listed(parameter.choices));
    }
    for (const Parameter& parameter : edit.parameters)
        if (parameter.required && !step.arguments.contains(parameter.name))
            refuse("'{}' is missing. {}.", parameter.name, parameter.help);
}

/// The one value that a selection stands for, if there is one.
ValueId soleValue(const Model& model, const Selection& selection) {
    const std::vector<ValueId> results =
        selection.nodes.size() > 1 ? std::vector<ValueId>() : resultsOf(model, selection);
    return results.empty() ? ValueId{} : results.front();
}

Argument argumentFor(ParameterType type, const Model& model, const Selection& selection) {
    Addresses addresses(model);
    const auto addressesOf = [&](const auto& elements) {
        std::vector<std::string> list;
        list.reserve(elements.size());
        for (const auto element : elements)
            list.push_back(addresses.of(element));
        return list;
    };
    switch (type) {
    case ParameterType::Node: return addresses.of(selection.nodes.at(0));
    case ParameterType::Nodes: return addressesOf(selection.nodes);
    case ParameterType::Value: return addresses.of(soleValue(model, selection));
    default: return addressesOf(resultsOf(model, selection));
    }
}

} // namespace

std::span<const Edit> catalogue() {
    static const std::vector<Edit> edits = [] {
        std::vector<Edit> all;
        for (const auto family : {orderEdits,          backwardEdits, simplifyEdits, pruneEdits,     removeEdits,
                                  replaceEdits,        regionEdits,   wiringEdits,   joinEdits,      pasteEdits,
                                  rewriteEdits,        batchEdits,    shapeEdits,    portEdits,      preprocessingEdits,
                                  postprocessingEdits, weightEdits,   channelEdits,  callEdits,      nameEdits,
                                  extractEdits,        targetEdits,   opsetEdits,    precisionEdits, quantizationEdits,
                                  dequantizationEdits, trainingEdits, choiceEdits})
            all.append_range(family());
        return all;
    }();
    return edits;
}

const Edit& editNamed(std::string_view id) {
    std::vector<std::string> ids;
    for (const Edit& edit : catalogue()) {
        if (edit.id == id)
            return edit;
        ids.push_back(edit.id);
    }
    const std::string hint = suggestion(id, ids);
    refuse("There is no edit '{}'.{}", id, hint.empty() ? " The edits are " + listed(ids, ids.size()) + "." : hint);
}

VersionPtr applyStep(const VersionPtr& version, const Step& step, const std::stop_token& stop) {
    return applyStep(version, step, stop, nullptr).version;
}

void applyToDraft(Transaction& transaction, const Step& step, const std::shared_ptr<Addresses>& addresses) {
    const Model& base = transaction.base().model;
    const Edit& edit = editNamed(step.edit);
    if (const std::string reason = whyNot(edit, *base.dialect); !reason.empty())
        throw Refusal(reason);
    checkArguments(edit, step);
    Arguments arguments(step, base, addresses);
    const ReadLog log;
    edit.apply(transaction, arguments);
    addSources(transaction.model(), log.files());
}

Applied finishDraft(Transaction& transaction, const Version& before, const Runtime* runtime) {
    const VersionPtr after = transaction.commit();
    after->model.dialect->checkEdited(before.model, after->model);
    return {runtime ? withRanksOfPorts(before, after, *runtime) : after, transaction.notes(),
            transaction.repeatableStep};
}

Applied applyStep(const VersionPtr& version, const Step& step, const std::stop_token& stop, const Runtime* runtime) {
    Transaction transaction(version, stop, runtime);
    applyToDraft(transaction, step, std::make_shared<Addresses>(version->model));
    return finishDraft(transaction, *version, runtime);
}

void applyInside(Transaction& transaction, const Step& step) {
    transaction.continueFrom(
        applyStep(transaction.basePointer(), step, transaction.stop(), transaction.runtimeOrNull()).version);
}

std::vector<std::string*> pathsIn(Step& step) {
    std::vector<std::string*> paths;
    for (auto& [name, argument] : step.arguments) {
        if (kindOf(editNamed(step.edit).parameter(name)).refersTo == ParameterKind::Refers::Files)
            paths.append_range(textsIn(argument));
    }
    return paths;
}

std::string whyNot(const Edit& edit, const Dialect& dialect) {
    if (dialect.isReadOnly())
        return whyReadOnly(dialect);
    for (const Requirement requirement : edit.needs)
        if (std::string reason = requirement(dialect); !reason.empty())
            return reason;
    return "";
}

std::string whyNot(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection) {
    if (std::string reason = whyNot(edit, *model.dialect); !reason.empty())
        return reason;
    if (edit.id == "rename" && entry.selected == "node" && !model.dialect->ability<StoresNodeNames>())
        return need<StoresNodeNames>(*model.dialect);
    if (!entry.selected.empty() && entry.needsSelection) {
        const ParameterType type = edit.parameter(entry.selected).type;
        if (type == ParameterType::Nodes && selection.nodes.empty())
            return "Select one or more nodes first.";
        if (type == ParameterType::Node && selection.nodes.size() != 1)
            return "Select exactly one node first.";
        if (type == ParameterType::Value && !soleValue(model, selection))
            return "Select an edge or a single node first.";
    }
    return edit.whyNot ? edit.whyNot(model, selection) : "";
}

Step stepFor(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection) {
    Step step{edit.id};
    if (std::ranges::contains(entry.fields, withConstants))
        step.arguments.emplace(withConstants, true);
    if (!entry.selected.empty() && !selection.empty())
        step.arguments.emplace(entry.selected, argumentFor(edit.parameter(entry.selected).type, model, selection));
    if (edit.suggest)
        edit.suggest(model, selection, step);
    return step;
}

std::string detailOf(const Step& step) {
    std::vector<std::string> parts;
    for (const Parameter& parameter : editNamed(step.edit).parameters) {
        const auto given = step.arguments.find(parameter.name);
        if (given == step.arguments.end() || parameter.type == ParameterType::Choices)
            continue;
        if (const auto* word = std::get_if<std::string>(&given->second))
            parts.push_back(*word);
        else if (const auto* number = std::get_if<std::int64_t>(&given->second))
            parts.push_back(std::to_string(*number));
        else if (const auto* real = std::get_if<double>(&given->second))
            parts.push_back(text("{}", *real));
        else if (const auto* literal = std::get_if<Literal>(&given->second))
            parts.push_back(describe(literal->value, 4));
        else if (const auto* specs = std::get_if<std::vector<NodeSpec>>(&given->second))
            parts.push_back(listed(std::vector(std::from_range, *specs | std::views::transform(&NodeSpec::op)), 3));
        else if (const auto* list = std::get_if<std::vector<std::string>>(&given->second); list && !list->empty())
            parts.push_back(listed(*list, 3));
    }
    return parts.empty() ? "" : ": " + joined(parts, " → ");
}

std::string titleOf(const Step& step) {
    // Numbers that were typed come from no file.
    if (const auto data = step.arguments.find("data");
        step.edit == "set_tensor" && data != step.arguments.end() && std::holds_alternative<Literal>(data->second))
        return "Change a Weight" + detailOf(step);
    // Of several entries, the one whose form the step fills best.
    const auto missing = [&](const Entry& entry) {
        return std::ranges::count_if(
            step.arguments, [&](const auto& given) { return !std::ranges::contains(entry.fields, given.first); });
    };
    return plainTitleOf(std::ranges::min(editNamed(step.edit).entries, {}, missing)) + detailOf(step);
}

} // namespace netwright
