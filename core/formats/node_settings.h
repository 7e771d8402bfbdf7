#pragma once

#include "core/graph/elements.h"

namespace netwright {

/// A node's attributes, with their defaults.
class NodeSettings {
public:
    explicit NodeSettings(const Node& node) : m_node(node) {}

    bool has(std::string_view name) const { return findAttribute(m_node.attributes, name) != nullptr; }
    std::vector<std::int64_t> integers(std::string_view name) const { return items<std::int64_t>(name); }
    std::vector<std::string> strings(std::string_view name) const { return items<std::string>(name); }
    /// Whole numbers count too.
    std::vector<double> reals(std::string_view name) const {
        std::vector<double> all = items<double>(name);
        for (const std::int64_t whole : integers(name))
            all.push_back(static_cast<double>(whole));
        return all;
    }

    std::int64_t integer(std::string_view name, std::int64_t otherwise = 0) const {
        return firstOf(integers(name), otherwise);
    }
    bool flag(std::string_view name, bool otherwise = false) const { return integer(name, otherwise ? 1 : 0) != 0; }
    double real(std::string_view name, double otherwise = 0) const { return firstOf(reals(name), otherwise); }
    std::string string(std::string_view name, const std::string& otherwise = {}) const {
        return firstOf(strings(name), otherwise);
    }
    GraphId graph(std::string_view name) const { return firstOf(items<GraphId>(name), {}); }
    TensorPtr tensor(std::string_view name) const { return firstOf(items<TensorPtr>(name), {}); }

private:
    template <class Item>
    std::vector<Item> items(std::string_view name) const {
        const Attribute* found = findAttribute(m_node.attributes, name);
        const std::span<const Item> all = found ? itemsOf<Item>(found->value) : std::span<const Item>();
        return {all.begin(), all.end()};
    }

    template <class Item>
    static Item firstOf(const std::vector<Item>& all, const Item& otherwise) {
        return all.empty() ? otherwise : all.front();
    }

    const Node& m_node;
};

} // namespace netwright
