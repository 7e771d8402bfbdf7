#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace netwright {

/// What a file said about an element beyond the fields that the graph models, in the format's own encoding.
/// The writer starts from it and lays the modelled fields over it, so nothing is lost.
class Record {
public:
    Record() = default;
    explicit Record(std::string bytes)
        : m_bytes(bytes.empty() ? nullptr : std::make_shared<const std::string>(std::move(bytes))) {}

    bool empty() const { return !m_bytes; }
    std::string_view bytes() const { return m_bytes ? std::string_view(*m_bytes) : ""; }

    bool operator==(const Record& other) const { return bytes() == other.bytes(); }

private:
    std::shared_ptr<const std::string> m_bytes;
};

} // namespace netwright
