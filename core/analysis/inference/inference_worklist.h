#pragma once

#include "core/analysis/analysis.h"

namespace netwright {

/// Which nodes have to be inferred again after an edit. The others keep what was known of their outputs.
class InferenceWorklist {
public:
    enum class Need : std::uint8_t {
        Nothing,
        /// Its inputs are as they were, but its stated types are in doubt.
        Review,
        Inference,
    };

    /// For a model of which nothing is known yet.
    explicit InferenceWorklist(const Model& model);
    /// `problems` are the structural ones of `model`.
    InferenceWorklist(const Model& model, const Model& before, const Analysis& analysisBefore,
                      const Difference& difference, std::span<const Problem> problems);

    Need needOf(NodeId node) const { return m_needs[node.index]; }
    void ask(NodeId node) { m_needs[node.index] = Need::Inference; }
    void askReaders(const Value& value, Need need);
    /// What is still known of each value at the start.
    std::vector<Analysis::Entry> takeEntries() { return std::move(m_entries); }

private:
    void forget(const Model& model, ValueId id);

    std::vector<Need> m_needs;
    std::vector<Analysis::Entry> m_entries;
};

} // namespace netwright
