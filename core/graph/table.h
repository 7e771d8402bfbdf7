#pragma once

#include "core/graph/ids.h"

#include <array>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

namespace netwright {

/// Elements by id, in chunks that copies of the table share until one of them writes. Ids are never reused.
template <class T, std::size_t ChunkSize>
class Table {
public:
    /// One more than the highest id so far, which sizes arrays that are indexed by id.
    std::size_t capacity() const { return m_capacity; }

    const T* find(Id<T> id) const {
        if (id.index >= m_capacity)
            return nullptr;
        const std::optional<T>& element = (*m_chunks[id.index / ChunkSize])[id.index % ChunkSize];
        return element ? &*element : nullptr;
    }

    const T& at(Id<T> id) const {
        if (const T* element = find(id))
            return *element;
        throw std::logic_error("an id refers to an element that is not in the model");
    }

    /// References taken earlier may go on showing the unedited element.
    T& edit(Id<T> id) { return ownSlot(id).value(); }

    Id<T> add(T element) {
        if (m_capacity % ChunkSize == 0)
            m_chunks.push_back(std::make_shared<Chunk>());
        const Id<T> id{m_capacity++};
        ownSlot(id) = std::move(element);
        return id;
    }

    void remove(Id<T> id) { ownSlot(id).reset(); }

    std::vector<Id<T>> ids() const {
        std::vector<Id<T>> present;
        present.reserve(m_capacity);
        for (std::uint32_t index = 0; index < m_capacity; ++index)
            if (find({index}))
                present.push_back({index});
        return present;
    }

    /// The ids that only one of the tables has, or whose elements differ. Shared chunks cost nothing.
    std::vector<Id<T>> idsDifferingFrom(const Table& other) const {
        std::vector<Id<T>> differing;
        for (std::size_t chunk = 0; chunk < std::max(m_chunks.size(), other.m_chunks.size()); ++chunk) {
            if (chunk < std::min(m_chunks.size(), other.m_chunks.size()) && m_chunks[chunk] == other.m_chunks[chunk])
                continue;
            for (std::size_t index = chunk * ChunkSize; index < (chunk + 1) * ChunkSize; ++index) {
                const Id<T> id{static_cast<std::uint32_t>(index)};
                if (const T *own = find(id), *theirs = other.find(id); own && theirs ? *own != *theirs : own != theirs)
                    differing.push_back(id);
            }
        }
        return differing;
    }

private:
    using Chunk = std::array<std::optional<T>, ChunkSize>;

    std::optional<T>& ownSlot(Id<T> id) {
        std::shared_ptr<Chunk>& chunk = m_chunks.at(id.index / ChunkSize);
        if (chunk.use_count() > 1)
            chunk = std::make_shared<Chunk>(*chunk);
        return (*chunk)[id.index % ChunkSize];
    }

    std::vector<std::shared_ptr<Chunk>> m_chunks;
    std::uint32_t m_capacity = 0;
};

} // namespace netwright
