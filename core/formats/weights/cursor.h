#pragma once

#include "core/base/error.h"
#include "core/files/blob.h"

#include <cstring>

namespace netwright::weights_format {

/// Reads a file from front to back, a block at a time. Refuses to pass its end.
class Cursor {
public:
    explicit Cursor(const Blob& file) : m_file(file) {}

    std::int64_t position() const { return m_position; }

    void skip(std::int64_t count) {
        if (!m_file.holds(m_position, count))
            refuse("It is truncated.");
        m_position += count;
    }

    /// The view lasts until the next call.
    std::string_view take(std::int64_t count) {
        const std::int64_t start = m_position;
        skip(count);
        if (m_position > m_blockStart + std::ssize(m_block)) {
            const std::int64_t end = std::min(m_file.size(), std::max(m_position, start + blockSize));
            // What has been read is not read again, which in a compressed file would mean starting over.
            m_block.erase(0, std::min<std::int64_t>(start - m_blockStart, std::ssize(m_block)));
            m_blockStart = start;
            m_block += m_file.read(start + std::ssize(m_block), end - start - std::ssize(m_block));
        }
        return std::string_view(m_block).substr(start - m_blockStart, count);
    }

    template <class Number>
    Number number() {
        Number value{};
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

private:
    static constexpr std::int64_t blockSize = 1 << 16;

    const Blob& m_file;
    std::int64_t m_position = 0;
    std::int64_t m_blockStart = 0;
    std::string m_block;
};

} // namespace netwright::weights_format
