#pragma once

#include "core/analysis/version.h"

namespace netwright {

/// Where one value could be plugged in.
class Rewiring {
public:
    struct Socket {
        int slot = 0;
        /// Its formal name, and what it reads now.
        std::string name;
        ValueId current;
        /// Why the value cannot go there, or nothing.
        std::string obstacle;
    };

    Rewiring(VersionPtr version, ValueId value);

    ValueId value() const { return m_value; }
    /// The inputs that a node has, and those that its operator allows besides.
    std::vector<Socket> socketsOf(NodeId id) const;
    bool fits(NodeId node) const;

private:
    std::string obstacleAt(const Node& node, std::size_t slot) const;

    VersionPtr m_version;
    ValueId m_value;
    /// By node id.
    std::vector<bool> m_upstream;
};

/// By node id: the nodes that a value depends on, with all that their bodies hold.
std::vector<bool> markDependencies(const Model& model, ValueId value);

} // namespace netwright
