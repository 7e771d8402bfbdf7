#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

/// The tables of a format that is a FlatBuffer. A table cannot be copied without knowing its fields.
namespace netwright::flat {

struct Field {
    std::string name;
    /// A number's type, "text", "bytes", "range" for bytes that stay in the file, a table's name, or "<name>" for a
    /// union. A field of the type "unread" is passed over.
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
    /// Its place in the union that it was added to, or 0.
    int tag = 0;
};

/// Fields are in the order of their slots, as "name:type=default". The type is u32 and the default 0 unless given.
/// Brackets make a vector, and "i8*5" is a struct of five.
struct Row {
    int tag;
    std::string_view name;
    std::string_view fields;
};

class Layouts {
public:
    /// A name, and those of its values from 0 on.
    using Enumeration = std::pair<std::string_view, std::string_view>;

    /// All enumerations are stored as one type of number.
    Layouts(std::span<const Enumeration> enumerations, std::string storage);
    Layouts(Layouts&&) = default;

    /// Rows with a tag become members of the union.
    void add(std::span<const Row> rows, const std::string& unionType = "");
    void addMember(const std::string& unionType, int tag, const std::string& table);

    /// Null if there is none.
    const Layout* named(const std::string& name) const;
    const Layout* memberOf(const std::string& unionType, int tag) const;

private:
    Field fieldFrom(const std::string& word, int slot) const;

    std::string m_storage;
    std::map<std::string, std::vector<std::string>> m_choices;
    std::map<std::string, Layout> m_tables;
    std::map<std::pair<std::string, int>, const Layout*> m_members;
};

} // namespace netwright::flat
