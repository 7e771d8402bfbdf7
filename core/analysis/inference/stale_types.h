#pragma once

#include "core/analysis/analysis.h"

namespace netwright {

/// Decides which of the types that a file states can still be believed after an edit.
///
/// Doubt starts at the nodes that the edit touched and flows downstream. It ends at a value that is fully known and
/// the same as before, so the shapes that an exporter recorded survive beyond an edit that does not change them.
class StaleTypes {
public:
    enum class Doubt : std::uint8_t {
        None,
        /// Nothing is seen to differ, but too little is known to be sure.
        Possible,
        /// A type or a size is seen to differ.
        Certain,
    };

    StaleTypes(const Model& model, const Model& before, const Analysis& analysisBefore);

    Doubt doubtOf(NodeId id, std::span<const Fact* const> inputs) const;

    Doubt doubtOf(ValueId id) const { return m_doubts[id.index]; }
    /// The type to state for a value from now on, given the doubt over whatever gives it its type.
    Type revise(ValueId id, const Fact& inferred, Doubt doubt);

    /// For an input or a weight, whose stated type is the truth.
    void noteSource(ValueId id, const Fact& fact);

    const std::vector<std::pair<ValueId, Type>>& revisions() const { return m_revisions; }

private:
    const Model& m_model;
    const Model& m_before;
    const Analysis& m_analysis;
    std::vector<Doubt> m_doubts;
    std::vector<std::pair<ValueId, Type>> m_revisions;
};

} // namespace netwright
