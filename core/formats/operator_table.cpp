#include "core/formats/operator_table.h"

#include "core/base/numbers.h"
#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

std::vector<Schema::Slot> slotsIn(std::string_view words) {
    std::vector<Schema::Slot> slots;
    for (const std::string& word : split(words, ' '))
        slots.push_back({word.substr(0, word.find_first_of("?!+*")), "", word.contains('?') || word.ends_with('!'),
                         word.ends_with('*')});
    return slots;
}

AttributeKind kindFor(char letter) {
    using enum AttributeKind;
    for (const auto& [letters, kind] : {std::pair<std::string_view, AttributeKind>{"ilb", Integer},
                                        {"ILBA", Integers},
                                        {"fd", Real},
                                        {"FD", Reals},
                                        {"st", Text},
                                        {"S", Texts},
                                        {"g", Graph}})
        if (letters.contains(letter))
            return kind;
    return None;
}

AttributeValue valueOf(const std::string& spelling, AttributeKind kind) {
    std::vector<double> reals;
    for (const std::string& item : split(spelling, ','))
        reals.push_back(parseNumber(item).value_or(0));
    switch (kind) {
    case AttributeKind::Integer: return static_cast<std::int64_t>(reals.at(0));
    case AttributeKind::Integers: return std::vector<std::int64_t>(reals.begin(), reals.end());
    case AttributeKind::Real: return reals.at(0);
    case AttributeKind::Reals: return reals;
    default: return spelling;
    }
}

} // namespace

Operator operatorNamed(std::string_view qualified) {
    const std::size_t dot = qualified.rfind('.');
    if (dot == std::string_view::npos || dot == 0 || dot + 1 == qualified.size())
        return {std::string(qualified)};
    return {std::string(qualified.substr(dot + 1)), std::string(qualified.substr(0, dot))};
}

OperatorTable::OperatorTable(std::span<const Row> rows) {
    for (const Row& row : rows) {
        Schema schema{.doc = std::string(row.doc), .inputs = slotsIn(row.inputs), .outputs = slotsIn(row.outputs)};
        schema.fewestOutputs = std::ranges::count(schema.outputs, false, &Schema::Slot::optional);
        Traits traits{row.kind};
        for (const std::string& word : split(row.outputs, ' '))
            traits.byProducts.push_back(word.ends_with('!') || word.ends_with('+'));
        for (const std::string& word : split(row.attributes, ' ')) {
            const std::size_t colon = word.find(':');
            const std::string name = word.substr(0, colon);
            const AttributeKind kind = kindFor(traits.letters[name] = word.at(colon + 1));
            schema.attributes.push_back(
                {.name = name,
                 .kind = kind,
                 .required = word.ends_with('!'),
                 .fallback = word.contains('=') ? valueOf(word.substr(colon + 3), kind) : AttributeValue()});
        }
        for (const std::string& type : split(row.types, ' ')) {
            schema.op = operatorNamed(type);
            m_schemas.push_back(schema);
            m_traits.emplace(schema.op, traits);
        }
    }
    std::ranges::sort(m_schemas, {}, &Schema::op);
}

const Schema* OperatorTable::find(const Operator& op) const {
    const auto found = std::ranges::lower_bound(m_schemas, op, {}, &Schema::op);
    return found != m_schemas.end() && found->op == op ? &*found : nullptr;
}

OperatorKind OperatorTable::kindOf(const Operator& op) const {
    const auto found = m_traits.find(op);
    return found == m_traits.end() ? OperatorKind::Other : found->second.kind;
}

bool OperatorTable::isByProduct(const Operator& op, std::size_t slot) const {
    const auto found = m_traits.find(op);
    return found != m_traits.end() && slot < found->second.byProducts.size() && found->second.byProducts[slot];
}

char OperatorTable::letterOf(const Operator& op, const std::string& attribute) const {
    const auto found = m_traits.find(op);
    return found != m_traits.end() && found->second.letters.contains(attribute) ? found->second.letters.at(attribute)
                                                                                : '\0';
}

std::string OperatorTable::findMissingInput(const Node& node) const {
    const Schema* schema = find(node.op);
    for (std::size_t slot = 0; schema && slot < schema->inputs.size(); ++slot)
        if (!schema->inputs[slot].optional && (slot >= node.inputs.size() || !node.inputs[slot]))
            return text("Its input {} is missing.", schema->inputs[slot].name);
    return "";
}

} // namespace netwright
