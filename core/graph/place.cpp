#include "core/graph/place.h"

#include "core/base/text.h"

#include <array>
#include <ranges>

namespace netwright {

bool When::matches(PlaceView place) const {
    std::size_t iteration = 0;
    std::size_t call = 0;
    for (const Level& level : place) {
        if (level.iteration >= 0 && iteration < iterations.size() && iterations[iteration++] != level.iteration)
            return false;
        if (level.isCall && call < calls.size() && calls[call++] != level.node)
            return false;
    }
    return true;
}

When whenOf(PlaceView place) {
    When when;
    for (const Level& level : place) {
        if (level.iteration >= 0)
            when.iterations.push_back(level.iteration);
        if (level.isCall)
            when.calls.push_back(level.node);
    }
    return when;
}

bool liesWithin(PlaceView inner, PlaceView outer) {
    return inner.size() >= outer.size() && std::ranges::equal(inner.first(outer.size()), outer);
}

PlaceView upTo(PlaceView place, GraphId graph) {
    while (!place.empty() && place.back().graph != graph)
        place = place.first(place.size() - 1);
    return place;
}

std::string describe(PlaceView place, const Model& model) {
    Addresses addresses(model);
    std::vector<std::string> parts;
    for (const Level& level : std::views::reverse(place)) {
        const std::string node = addresses.mention(level.node);
        if (level.isCall)
            parts.push_back("in the call " + node);
        else if (level.iteration >= 0)
            parts.push_back(text("in the {} iteration of {}", ordinal(level.iteration + 1), node));
        else
            parts.push_back(text("in the {} of {}", titleOf(model, level.graph), node));
    }
    return joined(parts, ", ");
}

std::string mentionAt(NodeId node, PlaceView place, const Model& model) {
    return Addresses(model).mention(node) + (place.empty() ? "" : ", " + describe(place, model) + ",");
}

std::string ordinal(std::int64_t number) {
    constexpr std::array endings{"th", "st", "nd", "rd"};
    const bool isPlain = number % 10 > 3 || number / 10 % 10 == 1;
    return grouped(number) + endings.at(isPlain ? 0 : number % 10);
}

} // namespace netwright
