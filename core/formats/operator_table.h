#pragma once

#include "core/graph/dialect.h"

#include <map>

namespace netwright {

/// The operators of a format that publishes no schemas, from a few words about each.
class OperatorTable {
public:
    /// Slots are words: "b?" is optional, "X*" any number, and an output "mask!" a by-product, or "mask+" one that the
    /// operator insists on. An attribute is "name:letter", "name:letter=default" or, if required, "name:letter!".
    /// A capital letter is a list: i, l, b and a are integers, f and d numbers, s and t text, g a graph, and ?
    /// anything. Formats may tell them apart further.
    struct Row {
        std::string_view types;
        OperatorKind kind;
        std::string_view inputs;
        std::string_view outputs;
        std::string_view attributes;
        std::string_view doc;
    };

    explicit OperatorTable(std::span<const Row> rows);

    /// Sorted by operator.
    std::span<const Schema> schemas() const { return m_schemas; }
    const Schema* find(const Operator& op) const;
    OperatorKind kindOf(const Operator& op) const;
    bool isByProduct(const Operator& op, std::size_t slot) const;
    /// Zero for an attribute that it does not list.
    char letterOf(const Operator& op, const std::string& attribute) const;
    /// A sentence about the first input that a node needs and lacks, or nothing.
    std::string findMissingInput(const Node& node) const;

private:
    struct Traits {
        OperatorKind kind;
        std::vector<bool> byProducts;
        std::map<std::string, char> letters;
    };

    std::vector<Schema> m_schemas;
    std::map<Operator, Traits> m_traits;
};

/// "a.b.Conv" has the domain "a.b".
Operator operatorNamed(std::string_view qualified);

} // namespace netwright
