#pragma once

#include "core/analysis/groups/grouping_index.h"
#include "core/analysis/idioms/idiom.h"
#include "core/analysis/topology.h"
#include "core/analysis/version.h"

namespace netwright {

/// The large parts of a network, in the order in which they run.
enum class Section : std::uint8_t {
    /// These two have no layers, and are computed once for many.
    Positions,
    Mask,
    /// All of a plain network, the backbone of a detector, or the encoder of a U-Net.
    Trunk,
    Neck,
    Decoder,
    Head,
    /// What gathers the results of the heads.
    Ending,
};

/// The steps that a graph's data takes, in an order in which each block of the network is one stretch.
///
/// A step is a node or an idiom. Constants, and nodes that only prepare weights or compute shapes, are no steps: they
/// belong to the first step that needs them.
class Dataflow {
public:
    struct Step {
        /// Of an idiom, its last.
        NodeId node;
        Operation operation = Operation::Other;
        std::optional<Idiom::Kind> idiom;
        Section section = Section::Trunk;
        /// The distinct values of data that it reads.
        int operands = 0;
        /// The same for steps with the same operator, attributes and weight shapes.
        std::uint64_t likeness = 0;
        int scope = 0;

        /// Of a layer: its weight, the channels or features that it gives, and the height of its kernel.
        ValueId weight;
        std::int64_t width = 0;
        std::int64_t kernel = 0;
        std::int64_t stride = 0;
        bool isDepthwise = false;
        /// A sum of two paths, of which one has fewer layers.
        bool closesShortcut = false;
        /// Of a Call, the most telling layer in its subgraphs, and what that does.
        NodeId innerLayer;
        Operation innerOperation = Operation::Other;

        /// How often the resolution has been halved, by its own stride and since the input.
        int halvings = 0;
        int level = 0;
        /// On the path with the most, itself included.
        int layersAbove = 0;
        /// How many values a cut just before it would sever. Those that many blocks share do not count.
        int cutCost = 0;
        /// Its own and its helpers', without constants. Those of its subgraphs are `innerNodes`.
        int nodes = 0;
        int innerNodes = 0;
    };

    /// Takes each step's position in the present order, and gives what to sort by.
    using SortKeys = std::vector<int>;

    Dataflow(const Version& version, GraphId graph, const GroupingIndex& traits);

    int size() const { return static_cast<int>(m_steps.size()); }
    const Step& operator[](int step) const { return m_steps[step]; }
    Step& operator[](int step) { return m_steps[step]; }
    std::span<const Step> steps(int begin, int end) const { return std::span(m_steps).subspan(begin, end - begin); }
    std::span<const int> parents(int step) const { return m_parents[step]; }
    std::span<const int> children(int step) const { return m_children[step]; }

    /// A stable sort.
    void sortBy(const SortKeys& keys);
    /// Once the order and the sections are final: prices the cuts, and hands the other nodes to their steps.
    void settle();

    /// All that belong to some steps, constants too.
    std::span<const NodeId> nodesOf(int begin, int end) const;

    const Topology& topology() const { return m_topology; }
    /// Whether a node only computes shapes or prepares weights.
    bool isHelper(NodeId node) const { return m_roles[m_topology.position(node)] != NodeRole::Data; }
    /// As isFolded() says.
    bool isFolded(NodeId node) const { return m_folded[m_topology.position(node)]; }
    /// Whether it reads a value that is neither a weight nor made in this graph.
    bool readsFromOutside(NodeId node) const { return m_readsFromOutside[m_topology.position(node)]; }

    int depthOf(int scope) const { return m_scopes[scope].depth; }
    int commonScope(int a, int b) const;

private:
    enum class NodeRole : std::uint8_t { Data, Weights, Shapes };
    struct Scope {
        int parent = -1;
        int depth = 0;
    };

    void assignRoles(const Version& version, const GroupingIndex& traits);
    void makeSteps(const Version& version, const GroupingIndex& traits);
    void describeStep(const Version& version, const GroupingIndex& traits, Step& step) const;
    bool isData(const GroupingIndex& traits, const GroupingIndex::Source& source) const;
    void link(std::vector<std::pair<int, int>> childAndParent);
    void measurePaths();
    bool keepsModulesTogether() const;
    void orderDepthFirst();
    void adoptStrays();
    bool startsChannelShuffle(int step) const;
    void priceCuts();

    Topology m_topology;
    /// Positions in the graph, in a topological order.
    std::vector<int> m_order;
    /// By position.
    std::vector<NodeRole> m_roles;
    std::vector<bool> m_folded;
    std::vector<bool> m_readsFromOutside;
    std::vector<int> m_stepAt;

    std::vector<Step> m_steps;
    Adjacency m_parents;
    Adjacency m_children;
    std::vector<Scope> m_scopes;
    std::vector<NodeId> m_nodes;
    std::vector<int> m_firstNodes;
};

} // namespace netwright
