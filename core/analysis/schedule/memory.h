#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/schedule/footprint.h"
#include "core/analysis/topology.h"
#include "core/graph/formula.h"

namespace netwright {

/// What each node of a graph allocates and reads, for counting the bytes of computed values that are alive.
/// Inputs and weights do not count, and what a subgraph or a function holds does while its node runs.
class MemoryModel {
public:
    /// Only the nodes marked in `included` run, and `results` stay alive to the end.
    MemoryModel(const Model& model, const Analysis& analysis, const Topology& topology,
                std::span<const ValueId> results, const std::vector<bool>& included, const SizeValues& sizes = {});

    /// The state of one run, which can be stepped through the nodes in any valid order.
    class Run {
    public:
        explicit Run(const MemoryModel& memory) : m_memory(&memory), m_readersLeft(memory.m_readers) {}

        /// What running this node next would release.
        std::int64_t freedBy(int position) const;
        void step(int position);
        int readersLeft(int slot) const { return m_readersLeft[slot]; }
        std::int64_t live() const { return m_live; }
        /// A running node's inputs and outputs are alive together.
        std::int64_t peak() const { return m_peak; }

    private:
        const MemoryModel* m_memory;
        std::vector<int> m_readersLeft;
        std::int64_t m_live = 0;
        std::int64_t m_peak = 0;
    };

    std::int64_t allocatedBy(int position) const { return m_allocated[position]; }
    /// Of what it holds inside and the outputs that nothing reads, which go at once.
    std::int64_t unreadBy(int position) const { return m_unread[position]; }
    /// Whether it has readers, and nothing of it goes unread.
    bool allIsRead(int position) const { return m_feedsOthers[position] && m_unread[position] == 0; }
    const SizeGuesses& guesses() const { return m_guesses; }
    std::int64_t peakOf(std::span<const int> order) const;
    /// The most that one node reads and makes, which no order can go below.
    std::int64_t largestStep() const;

    /// Computed values are numbered as slots.
    std::span<const int> readsOf(int position) const { return m_reads[position]; }
    std::span<const int> outputsOf(int position) const { return m_outputs[position]; }
    std::int64_t bytesOf(int slot) const { return m_bytes[slot]; }
    ValueId valueOf(int slot) const { return m_values[slot]; }

private:
    /// By value: its size, and how many nodes read it, plus one if it is a result.
    std::vector<std::int64_t> m_bytes;
    std::vector<int> m_readers;
    std::vector<ValueId> m_values;
    /// By node.
    Adjacency m_reads;
    Adjacency m_outputs;
    std::vector<bool> m_feedsOthers;
    std::vector<std::int64_t> m_allocated;
    std::vector<std::int64_t> m_unread;
    SizeGuesses m_guesses;
};

struct LowMemoryOrder {
    std::vector<int> order;
    /// Whether it is proven that no order has a lower peak.
    bool lowest = false;
};

/// An order of the included nodes whose peak is no higher than that of any of `known`, which must not be empty.
LowMemoryOrder searchLowMemory(const Topology& topology, const MemoryModel& memory, std::vector<std::vector<int>> known,
                               const std::stop_token& stop);
} // namespace netwright
