#pragma once

#include <cstdint>
#include <optional>
#include <string>

/// An operator's type is stored as a hash of its name, which each container spells in its own way.
namespace netwright::megengine_format {

enum class Container { Mgbs, Mgbc, Mgv2 };

std::optional<std::string> typeWithId(std::uint64_t id);

struct TypeId {
    std::uint64_t id = 0;
    /// What mgv2 calls the operator's version.
    int revision = 1;
};
/// Nothing for an operator that is not known.
std::optional<TypeId> idOfType(const std::string& type, Container container);

} // namespace netwright::megengine_format
