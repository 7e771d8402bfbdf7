#include "core/debug/chosen_place.h"

#include <ranges>

namespace netwright {

ChosenPlace::ChosenPlace(TracePtr trace, const Place& wanted) : m_trace(std::move(trace)) {
    choose(wanted);
}

void ChosenPlace::choose(const Place& wanted) {
    m_place = wanted;
    m_place = wanted.empty() ? Place{} : Place(std::from_range, placeIn(wanted.back().graph));
}

bool ChosenPlace::chooseCall(NodeId node) {
    const Model& model = m_trace->version->model;
    if (!model.find(node) || std::ranges::contains(m_place, node, &Level::node))
        return false;
    Place call(std::from_range, placeIn(model.node(node).graph));
    for (const GraphId graph : innerGraphsOf(model, model.node(node)))
        if (model.graph(graph).function) {
            call.push_back({node, graph, -1, true});
            if (!m_trace->inside.visits.contains(call))
                return false;
            m_place = std::move(call);
            return true;
        }
    return false;
}

std::span<const PlaceView> ChosenPlace::placesOf(GraphId graph) const {
    const auto [known, isNew] = m_places.try_emplace(graph);
    if (isNew && m_trace)
        known->second = m_trace->placesOf(graph);
    return known->second;
}

int ChosenPlace::positionIn(GraphId graph) const {
    const std::span<const PlaceView> places = placesOf(graph);
    // By the levels that they share, and then by how far apart their next iterations are.
    const auto distanceOf = [this](PlaceView place) {
        const auto [own, chosen] = std::ranges::mismatch(place, m_place);
        const bool isSameSite = own != place.end() && chosen != m_place.end() && own->node == chosen->node;
        return std::pair(place.begin() - own, isSameSite ? std::abs(own->iteration - chosen->iteration) : INT64_MAX);
    };
    return places.empty() ? -1 : static_cast<int>(std::ranges::min_element(places, {}, distanceOf) - places.begin());
}

PlaceView ChosenPlace::placeIn(GraphId graph) const {
    const int position = positionIn(graph);
    return position < 0 ? PlaceView() : placesOf(graph)[position];
}

const Summary* ChosenPlace::summaryOf(ValueId value) const {
    if (!m_trace)
        return nullptr;
    const PlaceView home = upTo(m_place, m_trace->version->model.value(value).graph);
    return home.empty() ? m_trace->summaryOf(value) : m_trace->summaryAt(value, home);
}

bool ChosenPlace::isIdle(GraphId graph) const {
    if (!m_trace || !m_trace->watched.contains(graph))
        return false;
    const Model& model = m_trace->version->model;
    PlaceView around = m_place;
    while (!around.empty() && (around.back().graph == graph || !model.encloses(around.back().graph, graph)))
        around = around.first(around.size() - 1);
    if (around.empty())
        return !m_trace->inside.timesEntered.contains(graph);
    return std::ranges::none_of(placesOf(graph), [&](PlaceView place) { return liesWithin(place, around); });
}

} // namespace netwright
