#include "core/analysis/groups/group_memory.h"

namespace netwright {

void GroupMemory::follow(const Version& version) {
    if (m_serial == version.analysis.serial)
        return;
    m_groups.clear();
    m_overviews.clear();
    m_traits.follow(version.model);
    m_serial = version.analysis.serial;
}

std::shared_ptr<const Groups> GroupMemory::groupsOf(const Version& version, GraphId graph) {
    const std::scoped_lock lock(m_mutex);
    follow(version);
    std::shared_ptr<const Groups>& groups = m_groups[graph];
    if (!groups)
        groups = std::make_shared<const Groups>(version.model, graph, m_traits);
    return groups;
}

std::shared_ptr<const Overview> GroupMemory::overviewOf(const Version& version, GraphId graph, Room room,
                                                        const std::shared_ptr<const Precedent>& like) {
    const std::scoped_lock lock(m_mutex);
    follow(version);
    if (like)
        return std::make_shared<const Overview>(version, graph, m_traits, room, like);
    std::shared_ptr<const Overview>& overview = m_overviews[{graph, room}];
    std::shared_ptr<const Precedent>& precedent = m_precedents[{graph, room}];
    if (!overview) {
        overview = std::make_shared<const Overview>(version, graph, m_traits, room, precedent);
        precedent = overview->precedent();
    }
    return overview;
}

std::vector<Fusible> GroupMemory::fusibleOf(const Version& version, GraphId graph) {
    const std::scoped_lock lock(m_mutex);
    follow(version);
    return findFusible(version.model, m_traits, graph);
}

std::shared_ptr<const Precedent> precedentFor(const Version& version, const std::function<NodeId(NodeId)>& partnerOf) {
    const std::shared_ptr<const Precedent> own = overviewOf(version, version.model.root)->precedent();
    return own ? std::make_shared<const Precedent>(own->translated(partnerOf)) : nullptr;
}

} // namespace netwright
