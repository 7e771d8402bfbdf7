#pragma once

#include "core/analysis/idioms/operation.h"

#include <map>

namespace netwright {

/// What grouping needs to know of each node. It lies close together in memory, and is brought up to date from one
/// version of a model to another, so that grouping a large model again takes milliseconds.
class GroupingIndex {
public:
    struct Scope {
        std::string name;
        int parent = -1;
        std::map<std::string, int> children;
    };
    /// One value that a node reads.
    struct Source {
        ValueId value;
        NodeId producer;
        bool isWeight = false;
    };
    struct Trait {
        /// Of its operator, attributes and weight shapes.
        std::uint64_t hash = 0;
        /// Scope 0 is the whole graph.
        int scope = 0;
        bool constant = false;
        bool folded = false;
        bool hasBodies = false;
        bool readsOnlyShapes = false;
        Operation operation = Operation::Other;
        /// Its first.
        ValueId output;
        std::uint32_t firstSource = 0;
        std::uint32_t sourceCount = 0;
    };

    void follow(const Model& model);
    const Trait& operator[](NodeId node) const { return m_traits[node.index]; }
    /// Its inputs in order, then what its bodies capture.
    std::span<const Source> sourcesOf(NodeId node) const {
        return std::span(m_sources).subspan((*this)[node].firstSource, (*this)[node].sourceCount);
    }
    const Scope& scope(int index) const { return m_scopes[index]; }
    /// A scope comes after its parent.
    int scopeCount() const { return static_cast<int>(m_scopes.size()); }

private:
    void learn(NodeId id);

    Model m_model;
    std::vector<Trait> m_traits;
    std::vector<Source> m_sources;
    std::vector<Scope> m_scopes{1};
    std::map<Operator, Operation> m_operations;
};

} // namespace netwright
