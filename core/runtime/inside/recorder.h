#pragma once

#include "core/runtime/inside/watch.h"

#include <list>

namespace netwright {

/// Sums up, overrides and captures the values inside bodies and functions while a model runs.
///
/// Once it holds too many summaries, it keeps only every second iteration of the longest loop, then every fourth, and
/// so on. The first and the last stay, and so does each in which a value first turns NaN, +Inf, −Inf or too large.
class InnerRecorder final : public Observer {
public:
    explicit InnerRecorder(const Watch& watch);

    std::int64_t enter(std::int64_t outerVisit, Level site) override;
    TensorPtr see(std::int64_t visit, ValueId value, const Tensor& outline, std::string_view packed) override;
    InnerRecord finish();

private:
    struct Visit {
        std::int64_t number = 0;
        Visit* outer = nullptr;
        Place place;
        Summaries summaries;
        /// By the node and graph of each site in it.
        std::map<std::pair<NodeId, GraphId>, std::list<Visit>> inner;
        bool isNotable = false;
    };
    struct Site {
        std::int64_t stride = 1;
        std::int64_t kept = 0;
    };

    void summarize(Visit& visit, ValueId value, const Tensor& outline, std::string_view packed);
    bool isSkipped(const Visit& visit);
    void forget(const Visit& visit);
    void thinOut();
    void dropSkipped(Visit& visit);

    const Watch& m_watch;
    InnerRecord m_record;
    Visit m_main;
    std::unordered_map<std::int64_t, Visit*> m_visits;
    std::int64_t m_lastNumber = 0;
    std::map<GraphId, Site> m_sites;
    std::int64_t m_held = 0;
    std::int64_t m_mostHeld;
    std::int64_t m_capturedBytes = 0;
};

} // namespace netwright
