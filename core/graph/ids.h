#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace netwright {

/// Identifies an element across all versions of one model. Names cannot: files have empty and repeated ones.
template <class Tag>
struct Id {
    static constexpr std::uint32_t none = UINT32_MAX;
    std::uint32_t index = none;

    explicit operator bool() const { return index != none; }
    auto operator<=>(const Id&) const = default;
};

using NodeId = Id<struct Node>;
using ValueId = Id<struct Value>;
using GraphId = Id<struct Graph>;

} // namespace netwright

template <class Tag>
struct std::hash<netwright::Id<Tag>> {
    std::size_t operator()(netwright::Id<Tag> id) const noexcept { return id.index; }
};
