#include "core/analysis/schedule/memory.h"

#include <algorithm>
#include <unordered_map>

namespace netwright {

MemoryModel::MemoryModel(const Model& model, const Analysis& analysis, const Topology& topology,
                         std::span<const ValueId> results, const std::vector<bool>& included, const SizeValues& sizes)
    : m_feedsOthers(topology.size()), m_allocated(topology.size()), m_unread(topology.size()) {
    std::unordered_map<ValueId, int> slots;
    std::vector<int> producers;
    std::vector<std::pair<int, int>> outputs;
    Footprints footprints(model, sizes);
    for (int position = 0; position < topology.size(); ++position)
        for (const ValueId output : model.node(topology.node(position)).outputs)
            if (output && included[position]) {
                slots.emplace(output, static_cast<int>(m_bytes.size()));
                outputs.emplace_back(position, m_bytes.size());
                m_bytes.push_back(footprints.of(analysis.factOf(output)));
                m_values.push_back(output);
                producers.push_back(position);
            }

    m_readers.resize(m_bytes.size());
    std::vector<std::pair<int, int>> reads;
    for (int position = 0; position < topology.size(); ++position)
        for (const ValueId read : topology.reads(position))
            if (const auto found = slots.find(read); included[position] && found != slots.end()) {
                reads.emplace_back(position, found->second);
                ++m_readers[found->second];
                m_feedsOthers[producers[found->second]] = true;
            }
    m_reads = Adjacency(m_allocated.size(), reads);
    m_outputs = Adjacency(m_allocated.size(), outputs);
    for (const ValueId result : results)
        if (const auto found = slots.find(result); found != slots.end())
            ++m_readers[found->second];

    // No sum of sizes can overflow if each is below its share of the range.
    const std::int64_t largest = INT64_MAX / (std::ssize(m_bytes) + 1);
    for (std::size_t slot = 0; slot < m_bytes.size(); ++slot) {
        m_bytes[slot] = std::min(m_bytes[slot], largest);
        m_allocated[producers[slot]] += m_bytes[slot];
        m_unread[producers[slot]] += m_readers[slot] == 0 ? m_bytes[slot] : 0;
    }
    const CallScope scope(model, analysis);
    for (int position = 0; position < topology.size(); ++position) {
        const std::int64_t held =
            included[position] ? std::min(footprints.heldInside(topology.node(position), scope), largest) : 0;
        m_allocated[position] += held;
        m_unread[position] += held;
    }
    m_guesses = footprints.guesses();
}

std::int64_t MemoryModel::Run::freedBy(int position) const {
    std::int64_t freed = m_memory->m_unread[position];
    for (const int slot : m_memory->m_reads[position])
        freed += m_readersLeft[slot] == 1 ? m_memory->m_bytes[slot] : 0;
    return freed;
}

void MemoryModel::Run::step(int position) {
    m_live += m_memory->allocatedBy(position);
    m_peak = std::max(m_peak, m_live);
    m_live -= freedBy(position);
    for (const int slot : m_memory->m_reads[position])
        --m_readersLeft[slot];
}

std::int64_t MemoryModel::peakOf(std::span<const int> order) const {
    Run run(*this);
    for (const int position : order)
        run.step(position);
    return run.peak();
}

std::int64_t MemoryModel::largestStep() const {
    std::int64_t largest = 0;
    for (int position = 0; position < std::ssize(m_allocated); ++position) {
        std::int64_t bytes = m_allocated[position];
        for (const int slot : m_reads[position])
            bytes += m_bytes[slot];
        largest = std::max(largest, bytes);
    }
    return largest;
}

} // namespace netwright
