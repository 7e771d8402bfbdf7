#include "core/runtime/feed_back.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {
namespace {

/// A port's name without the words that say which way it points.
struct PortName {
    std::string stem;
    bool speaksOfState = false;
};

PortName portNameOf(const std::string& name) {
    constexpr auto directions = std::to_array<std::string_view>({"in", "input", "out", "output"});
    constexpr auto times = std::to_array<std::string_view>(
        {"past", "present", "prev", "previous", "old", "new", "next", "init", "initial", "updated", "final"});
    constexpr auto states = std::to_array<std::string_view>({"state", "cache", "hidden", "memory"});
    constexpr auto letters = std::to_array<std::string_view>({"h", "c", "h0", "c0", "hn", "cn"});
    std::string spaced = replaced(lowercase(name), "_key_values", "");
    std::ranges::replace_if(spaced, [](char letter) { return std::string_view("._/:-").contains(letter); }, ' ');
    PortName found;
    for (const std::string& word : split(spaced, ' ')) {
        const bool isTime = std::ranges::contains(times, word);
        const bool isLetter = std::ranges::contains(letters, word);
        found.speaksOfState = found.speaksOfState || isTime || isLetter ||
                              std::ranges::any_of(states, [&](std::string_view state) { return word.contains(state); });
        if (!isTime && !std::ranges::contains(directions, word))
            found.stem += (found.stem.empty() ? "" : " ") + (isLetter ? word.substr(0, 1) : word);
    }
    return found;
}

} // namespace

std::vector<FeedBack> proposeFeedBack(const Model& model) {
    std::vector<ValueId> inputs = fedInputs(model, model.root);
    std::vector<ValueId> outputs = valuesOf(model.graph(model.root).outputs);
    const auto typeOf = [&](ValueId port) -> const Type& { return model.value(port).declared; };
    std::multimap<std::string, ValueId> byStem;
    for (const ValueId output : outputs)
        byStem.emplace(portNameOf(model.value(output).name).stem, output);

    std::vector<FeedBack> pairs;
    for (const ValueId input : inputs) {
        const PortName name = portNameOf(model.value(input).name);
        for (const std::string& stem : {name.stem, name.stem + "n", name.stem + " n"}) {
            const auto [first, last] = byStem.equal_range(stem);
            const auto found = std::find_if(first, last, [&](const auto& entry) {
                const bool isState = portNameOf(model.value(entry.second).name).speaksOfState;
                return (stem.empty() ? name.speaksOfState && isState : name.speaksOfState || isState) &&
                       !conflicts(typeOf(input), typeOf(entry.second));
            });
            if (found != last) {
                pairs.push_back({input, found->second});
                byStem.erase(found);
                break;
            }
        }
    }
    // The first input and the first output are the signal.
    if (!pairs.empty() || inputs.empty() || outputs.empty())
        return pairs;
    inputs.erase(inputs.begin());
    outputs.erase(outputs.begin());
    for (const ValueId input : inputs)
        if (const Type& type = typeOf(input); hasAllSizes(type) && std::ranges::count(inputs, type, typeOf) == 1 &&
                                              std::ranges::count(outputs, type, typeOf) == 1)
            pairs.push_back({input, *std::ranges::find(outputs, type, typeOf)});
    return pairs;
}

} // namespace netwright
