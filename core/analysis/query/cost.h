#pragma once

#include "core/analysis/version.h"
#include "core/graph/formula.h"

namespace netwright {

/// What running some nodes once takes.
struct Cost {
    /// Of convolutions, matrix products, attention and recurrent layers.
    std::int64_t multiplyAccumulates = 0;
    /// Elements of the weights that they read.
    std::int64_t parameters = 0;
    /// Of the values that they compute.
    std::int64_t activationBytes = 0;
    /// Some size or number of rounds was unknown, or had a name with no number, and counted as 1.
    bool estimated = false;
};

/// The costs in one version, with numbers for its size names. A call costs what its function does with the
/// shapes that it is given, an If what its dearer branch does, and a loop all its rounds if their number is known.
class Costs {
public:
    Costs(VersionPtr version, SizeValues sizes, const std::stop_token& stop = {});

    const VersionPtr& version() const { return m_version; }
    const SizeValues& sizes() const { return m_sizes; }
    const Cost& of(NodeId node) const { return m_costs[node.index]; }
    /// A weight that several of them read counts once.
    Cost of(std::span<const NodeId> nodes) const;

private:
    VersionPtr m_version;
    SizeValues m_sizes;
    std::vector<Cost> m_costs;
};

struct CostRow {
    std::string name;
    /// A node's operator, or how many nodes the row has.
    std::string detail;
    std::vector<NodeId> nodes;
    Cost cost;
};
enum class CostGrouping { Node, Group, Operator };

/// For one graph, without its constants.
std::vector<CostRow> costRows(const Costs& costs, GraphId graph, CostGrouping grouping);

/// The names in the sizes of the model's inputs, in order.
std::vector<std::string> sizeNamesOf(const Version& version);
/// Refuses a dimension that is not among `names`, and a negative number.
void checkDimensions(const SizeValues& sizes, const std::vector<std::string>& names);

/// "950", "12.3k", "4.1G".
std::string humanCount(std::int64_t count);

/// "Parameters: 2.2M → 587k (−74%)." and the same for operations, if the number of parameters has changed.
std::vector<std::string> describeSavings(const VersionPtr& before, const VersionPtr& after,
                                         const SizeValues& sizes = {}, const std::stop_token& stop = {});

} // namespace netwright
