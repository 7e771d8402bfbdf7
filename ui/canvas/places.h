#pragma once

#include "core/analysis/query/selection.h"
#include "core/layout/view_options.h"
#include "ui/canvas/viewport.h"

namespace netwright {

/// All that it takes to come back to a view.
struct Place {
    GraphId graph;
    ViewOptions options;
    Viewport viewport;
    Selection selection;
};

/// The places that were jumped away from, as a web browser keeps them.
class Places {
public:
    void leave(Place here) {
        constexpr std::size_t most = 100;
        m_ahead.clear();
        if (m_behind.size() == most)
            m_behind.erase(m_behind.begin());
        m_behind.push_back(std::move(here));
    }

    bool canTravel(int direction) const { return !(direction < 0 ? m_behind : m_ahead).empty(); }

    std::optional<Place> travel(int direction, Place here) {
        if (!canTravel(direction))
            return std::nullopt;
        std::vector<Place>& from = direction < 0 ? m_behind : m_ahead;
        (direction < 0 ? m_ahead : m_behind).push_back(std::move(here));
        Place there = std::move(from.back());
        from.pop_back();
        return there;
    }

private:
    std::vector<Place> m_behind;
    std::vector<Place> m_ahead;
};

} // namespace netwright
