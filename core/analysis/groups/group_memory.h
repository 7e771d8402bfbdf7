#pragma once

#include "core/analysis/groups/groups.h"
#include "core/analysis/idioms/idiom_search.h"
#include "core/analysis/overview/overview.h"

#include <map>
#include <mutex>

namespace netwright {

/// The groups and overviews of the version that was last asked about, shared by all versions of a model.
class GroupMemory {
public:
    std::shared_ptr<const Groups> groupsOf(const Version& version, GraphId graph);
    /// It follows `like`, or else the first overview of that graph.
    std::shared_ptr<const Overview> overviewOf(const Version& version, GraphId graph, Room room,
                                               const std::shared_ptr<const Precedent>& like);
    std::vector<Fusible> fusibleOf(const Version& version, GraphId graph);

private:
    void follow(const Version& version);

    std::mutex m_mutex;
    std::uint64_t m_serial = 0;
    GroupingIndex m_traits;
    std::map<GraphId, std::shared_ptr<const Groups>> m_groups;
    std::map<std::pair<GraphId, Room>, std::shared_ptr<const Overview>> m_overviews;
    /// These outlast the versions.
    std::map<std::pair<GraphId, Room>, std::shared_ptr<const Precedent>> m_precedents;
};

inline std::shared_ptr<const Groups> groupsOf(const Version& version, GraphId graph) {
    return version.analysis.groups->groupsOf(version, graph);
}

inline std::shared_ptr<const Overview> overviewOf(const Version& version, GraphId graph, Room room = Room::Screen,
                                                  const std::shared_ptr<const Precedent>& like = nullptr) {
    return version.analysis.groups->overviewOf(version, graph, room, like);
}

/// How a model's main graph is divided, for another model that has partners for its nodes.
std::shared_ptr<const Precedent> precedentFor(const Version& version, const std::function<NodeId(NodeId)>& partnerOf);

inline std::vector<Fusible> fusibleOf(const Version& version, GraphId graph) {
    return version.analysis.groups->fusibleOf(version, graph);
}

} // namespace netwright
