#pragma once

#include "core/analysis/query/selection.h"
#include "core/layout/view_options.h"
#include "ui/canvas/viewport.h"

namespace netwright {

/// All that it takes to come back to a view.
struct Viewpoint {
    GraphId graph;
    ViewOptions options;
    Viewport viewport;
    Selection selection;
};

/// The views that were jumped away from, as a web browser keeps them.
class Viewpoints {
public:
    void leave(Viewpoint here) {
        constexpr std::size_t most = 100;
        m_ahead.clear();
        if (m_behind.size() == most)
            m_behind.erase(m_behind.begin());
        m_behind.push_back(std::move(here));
    }

    bool canTravel(int direction) const { return !(direction < 0 ? m_behind : m_ahead).empty(); }

    std::optional<Viewpoint> travel(int direction, Viewpoint here) {
        if (!canTravel(direction))
            return std::nullopt;
        std::vector<Viewpoint>& from = direction < 0 ? m_behind : m_ahead;
        (direction < 0 ? m_ahead : m_behind).push_back(std::move(here));
        Viewpoint there = std::move(from.back());
        from.pop_back();
        return there;
    }

private:
    std::vector<Viewpoint> m_behind;
    std::vector<Viewpoint> m_ahead;
};

} // namespace netwright
