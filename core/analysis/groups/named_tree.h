#pragma once

#include "core/analysis/version.h"

namespace netwright {

/// A graph's nodes in groups whose names mean something: its modules or, if the file names none, the overview's blocks.
class NamedTree {
public:
    struct Branch {
        std::string name;
        /// -1 for the whole graph, which is branch 0. A branch comes after its parent.
        int parent = -1;
        std::vector<int> branches;
        /// Those that lie in none of its branches.
        std::vector<NodeId> nodes;
    };

    NamedTree(const Version& version, GraphId graph);

    int size() const { return static_cast<int>(m_branches.size()); }
    const Branch& operator[](int branch) const { return m_branches[branch]; }
    /// At any depth, without constants.
    std::vector<NodeId> operatorsIn(const Model& model, int branch) const;

private:
    class BlockAdder;
    int add(int parent, std::string name);

    std::vector<Branch> m_branches{1};
};

} // namespace netwright
