#pragma once

#include "core/files/source_file.h"

#include <algorithm>
#include <functional>
#include <string_view>

namespace netwright {

/// Bytes that are in memory, still in a file, or computed as they are read.
class Blob {
public:
    Blob() = default;
    explicit Blob(std::string bytes) : m_bytes(std::move(bytes)), m_size(std::ssize(m_bytes)) {}
    Blob(SourceFilePtr file, std::int64_t offset, std::int64_t size)
        : m_file(std::move(file)), m_offset(offset), m_size(size) {}

    explicit Blob(const SourceFilePtr& file) : Blob(file, 0, file->size()) {}
    using Compute = std::function<std::string(std::int64_t start, std::int64_t length)>;
    Blob(std::int64_t size, Compute compute)
        : m_compute(std::make_shared<const Compute>(std::move(compute))), m_size(size) {}

    std::int64_t size() const { return m_size; }
    bool isInMemory() const { return !m_file && !m_compute; }
    const SourceFilePtr& file() const { return m_file; }
    std::int64_t offset() const { return m_offset; }

    /// Empty unless it is in memory.
    std::string_view view() const { return m_bytes; }
    std::string read() const { return read(0, m_size); }

    std::string read(std::int64_t start, std::int64_t length) const {
        if (m_compute)
            return (*m_compute)(start, length);
        return m_file ? m_file->read(m_offset + start, length) : m_bytes.substr(start, length);
    }

    /// Some of the bytes, which stay where they are.
    Blob part(std::int64_t start, std::int64_t length) const {
        if (m_compute)
            return {length, [whole = m_compute, start](std::int64_t from, std::int64_t count) {
                        return (*whole)(start + from, count);
                    }};
        return m_file ? Blob(m_file, m_offset + start, length) : Blob(m_bytes.substr(start, length));
    }
    bool holds(std::int64_t start, std::int64_t length) const {
        return start >= 0 && length >= 0 && length <= m_size - start;
    }

    /// Hands the bytes over in blocks, so that memory use does not depend on their number.
    void stream(const std::function<void(std::string_view)>& take) const {
        if (isInMemory())
            return take(m_bytes);
        constexpr std::int64_t blockSize = 1 << 20;
        for (std::int64_t done = 0; done < m_size; done += blockSize)
            take(read(done, std::min(blockSize, m_size - done)));
    }

private:
    std::string m_bytes;
    SourceFilePtr m_file;
    std::shared_ptr<const Compute> m_compute;
    std::int64_t m_offset = 0;
    std::int64_t m_size = 0;
};

inline std::int64_t sizeOf(std::span<const Blob> pieces) {
    std::int64_t size = 0;
    for (const Blob& piece : pieces)
        size += piece.size();
    return size;
}

} // namespace netwright
