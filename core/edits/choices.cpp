#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/edits/families.h"
#include "core/graph/abilities.h"

#include <algorithm>

namespace netwright {
namespace {

void choose(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const NodeId id = arguments.node("node");
    const std::vector<std::string> candidates = candidatesIn(model, model.node(id));
    if (candidates.empty())
        refuse("Node {} is not an undecided choice.", arguments.addresses().mention(id));
    std::vector<std::size_t> chosen;
    for (const std::string& name : arguments.get<std::vector<std::string>>("candidates")) {
        const auto named = static_cast<std::size_t>(std::ranges::find(candidates, name) - candidates.begin());
        const std::size_t position = named < candidates.size() ? named : parseNumber<std::size_t>(name).value_or(named);
        if (position >= candidates.size())
            refuse("'{}' is not a candidate. They are {}, or their positions from 0.", name, listed(candidates));
        if (!std::ranges::contains(chosen, position))
            chosen.push_back(position);
    }
    if (chosen.empty())
        refuse("Name at least one candidate. They are {}.", listed(candidates));
    abilityOf<HasChoices>(model).decide(model, id, chosen);
}

std::vector<std::string> candidatesIn(const Model& model, const Selection& selection) {
    return candidatesIn(model, model.node(selection.nodes.at(0)));
}

} // namespace

std::vector<Edit> choiceEdits() {
    return {{"choose",
             Promise::OtherResults,
             {need<HasChoices>},
             "Decides a choice of an NNI search space, and every other choice with the same label.",
             {{"node", ParameterType::Node, "Choice", "The undecided choice"},
              {"candidates", ParameterType::Names, "Candidates",
               "The one to keep, by name or position; an input choice may keep several"}},
             {{"Replace", "&Decide a Choice…", {"node", "candidates"}, "node"}},
             choose,
             [](const Model& model, const Selection& selection) -> std::string {
                 return candidatesIn(model, selection).empty() ? "Select an undecided choice of an NNI graph first."
                                                               : "";
             },
             [](const Model& model, const Selection& selection, Step& step) {
                 if (!selection.nodes.empty() && !candidatesIn(model, selection).empty())
                     step.arguments["candidates"] = std::vector{candidatesIn(model, selection).front()};
             }}};
}

} // namespace netwright
