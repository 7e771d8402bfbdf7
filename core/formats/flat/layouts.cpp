#include "core/formats/flat/layouts.h"

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace netwright::flat {

Layouts::Layouts(std::span<const Enumeration> enumerations, std::string storage) : m_storage(std::move(storage)) {
    for (const auto& [name, values] : enumerations)
        m_choices.emplace(name, split(values, ' '));
}

Field Layouts::fieldFrom(const std::string& word, int slot) const {
    const std::vector<std::string> sides = split(word, '=');
    const std::vector<std::string> parts = split(sides.front(), ':');
    Field field{.name = parts.front(), .type = parts.size() > 1 ? parts.back() : "u32", .slot = slot};
    field.fallback = parseNumber(sides.back()).value_or(0);
    field.isVector = field.type.starts_with('[');
    const std::vector<std::string> factors =
        split(field.isVector ? field.type.substr(1, field.type.size() - 2) : field.type, '*');
    field.width = parseNumber<std::size_t>(factors.back()).value_or(1);
    field.type = factors.front();
    if (const auto found = m_choices.find(field.type); found != m_choices.end()) {
        field.choices = found->second;
        field.type = m_storage;
    }
    return field;
}

void Layouts::add(std::span<const Row> rows, const std::string& unionType) {
    for (const Row& row : rows) {
        Layout& layout = m_tables[std::string(row.name)] = {.name = std::string(row.name), .tag = row.tag};
        for (int slot = 0; const std::string& word : split(row.fields, ' '))
            slot += layout.fields.emplace_back(fieldFrom(word, slot)).isUnion() ? 2 : 1;
        if (row.tag != 0)
            addMember(unionType, row.tag, layout.name);
    }
}

void Layouts::addMember(const std::string& unionType, int tag, const std::string& table) {
    m_members[{unionType, tag}] = &m_tables.at(table);
}

const Layout* Layouts::named(const std::string& name) const {
    const auto found = m_tables.find(name);
    return found == m_tables.end() ? nullptr : &found->second;
}

const Layout* Layouts::memberOf(const std::string& unionType, int tag) const {
    const auto found = m_members.find({unionType, tag});
    return found == m_members.end() ? nullptr : found->second;
}

} // namespace netwright::flat
