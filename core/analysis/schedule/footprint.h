#pragma once

#include "core/analysis/inference/call_scope.h"
#include "core/graph/formula.h"

#include <set>

namespace netwright {

/// What a count of bytes had to take as 1.
struct SizeGuesses {
    /// Dynamic dimensions that were given no number.
    std::set<std::string> dimensions;
    /// Some value has a size that no formula gives.
    bool hasUnknown = false;

    /// "4.8 MB", "4.8 MB (assuming batch = 1)" or "at least 8 bytes (some dimensions are unknown)".
    std::string qualify(std::int64_t bytes) const;
};

/// The bytes that values take, and that nodes hold inside while they run.
class Footprints {
public:
    Footprints(const Model& model, const SizeValues& sizes) : m_model(model), m_sizes(sizes) {}

    std::int64_t of(const Fact& value);
    /// The peak of its subgraphs or its function in their stored order, beyond what becomes its own outputs.
    std::int64_t heldInside(NodeId id, const CallScope& scope);

    const SizeGuesses& guesses() const { return m_guesses; }

private:
    std::int64_t peakOf(GraphId id, const CallScope& scope);

    const Model& m_model;
    const SizeValues& m_sizes;
    SizeGuesses m_guesses;
    std::unordered_map<const Fact*, std::int64_t> m_bytes;
    std::unordered_map<const CallFacts*, std::int64_t> m_peaks;
};

} // namespace netwright
