#pragma once

#include "core/analysis/groups/groups.h"
#include "core/analysis/version.h"

#include <map>
#include <mutex>

namespace netwright {

/// The groups of the version that was last asked about, shared by all versions of a model.
class GroupMemory {
public:
    std::shared_ptr<const Groups> groupsOf(const Version& version, GraphId graph) {
        const std::scoped_lock lock(m_mutex);
        if (m_serial != version.analysis.serial) {
            m_groups.clear();
            m_traits.follow(version.model);
            m_serial = version.analysis.serial;
        }
        std::shared_ptr<const Groups>& groups = m_groups[graph];
        if (!groups)
            groups = std::make_shared<const Groups>(version.model, graph, m_traits);
        return groups;
    }

private:
    std::mutex m_mutex;
    std::uint64_t m_serial = 0;
    GroupingIndex m_traits;
    std::map<GraphId, std::shared_ptr<const Groups>> m_groups;
};

inline std::shared_ptr<const Groups> groupsOf(const Version& version, GraphId graph) {
    return version.analysis.groups->groupsOf(version, graph);
}

} // namespace netwright
