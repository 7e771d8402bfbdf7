#pragma once

#include "core/analysis/version.h"
#include "core/runtime/datum.h"

#include <array>

namespace netwright {

/// A model that hands a value out of its body or function, each time that it comes about. Of a function, only the
/// first call counts.
///
/// Those times may differ in shape, so two flat lists are handed out: all the elements, and each rank followed by its
/// sizes.
class InnerProbe {
public:
    /// Refuses a value that is no tensor of a known type, and a body that has no way out.
    InnerProbe(const Version& version, ValueId value);

    const Model& model() const { return m_model; }
    std::span<const ValueId> outputs() const { return m_lists; }
    Datum read(const Feed& results) const;

private:
    using Lists = std::array<ValueId, 2>;

    ValueId fresh(GraphId graph);
    ValueId add(GraphId graph, Node node);
    ValueId flattened(GraphId graph, ValueId value);
    ValueId concatenated(GraphId graph, ValueId first, ValueId second);
    Lists emptyLists(GraphId graph);
    void insertOutputs(GraphId graph, std::size_t at, const Lists& lists);
    Lists insertOutputs(NodeId node, std::size_t at);

    /// Each returns the lists as the graph around sees them.
    Lists leaveFunction(GraphId function, const Lists& lists);
    Lists leaveBranch(GraphId body, const Lists& lists);
    Lists leaveLoop(GraphId body, const Lists& lists);
    Lists leaveScan(GraphId body, const Lists& lists);

    Model m_model;
    std::array<ElementType, 2> m_elements;
    Lists m_lists;
};

} // namespace netwright
