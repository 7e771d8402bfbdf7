#pragma once

#include "core/transform/transaction.h"

#include <unordered_set>

/// Making a model compute in another element type.
namespace netwright {

struct Retyping {
    std::set<ElementType> from;
    ElementType to = ElementType::Unknown;
    std::set<NodeId> kept;
    bool convertsPorts = false;
    /// Nothing stays for the sake of digits or of fewer Casts, since the old type is not to be had.
    bool convertsAll = false;
};

/// Which values get the new type, and which readers want it. Wherever the two differ, a Cast is needed.
class RetypingPlan {
public:
    /// Reads each constant once, to see whether its numbers fit.
    RetypingPlan(VersionPtr version, Retyping retyping, const std::stop_token& stop);

    /// The same with more nodes kept.
    RetypingPlan keeping(const std::set<NodeId>& more) const;
    RetypingPlan withPorts(bool convertsPorts) const;

    /// Those whose work changes, in the file's order.
    std::vector<NodeId> convertedNodes() const;
    bool converts(NodeId node) const { return m_converted.contains(node); }
    ElementType to() const { return m_retyping.to; }
    bool isSource(ValueId value) const;

    /// For a value that is no constant.
    bool isMadeAnew(ValueId id) const;
    /// Nothing for a reader that takes either.
    std::optional<bool> wantsNew(Use use) const;
    bool convertsPortsOf(GraphId id) const;
    /// Masks are clamped to the new type's range, and an epsilon does not become 0.
    TensorPtr converted(const TensorPtr& tensor) const;

private:
    bool follows(const Node& node, std::size_t slot, bool isOutput) const;
    bool isConvertible(NodeId id, const std::stop_token& stop);
    bool fits(const TensorPtr& tensor, const Node& reader, const std::stop_token& stop);
    void keepSizesAndPositions();
    void decide();
    void keepFunctionsWhole();
    void saveCastsAtMovements();

    VersionPtr m_version;
    Retyping m_retyping;
    std::map<Operator, GraphId> m_functions;
    std::map<const Tensor*, std::pair<double, double>> m_extremes;
    std::unordered_set<NodeId> m_convertible;
    std::unordered_set<NodeId> m_converted;
    std::set<GraphId> m_convertedFunctions;
};

/// The draft must be the plan's version. Returns how many Casts were added.
std::int64_t retype(Transaction& transaction, const RetypingPlan& plan);

/// The largest finite number of a type.
double largestOf(ElementType element);
/// Whether a number that is too large for a type stands for infinity, as in an attention mask.
inline bool standsForInfinity(double number) {
    return number <= -1e9 || number >= 1e30;
}

} // namespace netwright
