#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

/// The tables of MegEngine's FlatBuffers. A table cannot be copied without knowing its fields, so all are here.
namespace netwright::megengine_format {

struct Field {
    std::string name;
    /// A number's type, "text", "bytes", "range" for bytes that stay in the file, a table's name, or "<name>" for a
    /// union.
    std::string type;
    bool isVector = false;
    /// Of a struct: how many numbers of that type it is made of.
    std::size_t width = 1;
    /// A union, and a vector of them, has its tags in this slot and its tables in the next.
    int slot = 0;
    double fallback = 0;
    /// The names of an enumeration's values.
    std::span<const std::string> choices;

    bool isUnion() const { return type.starts_with('<'); }
};

struct Layout {
    std::string name;
    std::vector<Field> fields;
    /// Its place in the union of parameters, or 0.
    int tag = 0;
};

/// Null if there is none.
const Layout* layoutNamed(const std::string& name);
const Layout* memberOf(const std::string& unionType, int tag);

} // namespace netwright::megengine_format
