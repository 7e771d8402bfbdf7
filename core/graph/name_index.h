#pragma once

#include "core/graph/model.h"

#include <unordered_map>

namespace netwright {

/// Finds a model's nodes, or its values that are in use, by name. It must not outlive a change to the model.
template <class Element>
class NameIndex {
public:
    explicit NameIndex(const Model& model) : m_model(model) {}

    /// By ascending id. The span lasts until the next call.
    std::span<const Id<Element>> find(std::string_view name) {
        // An index costs as much as twenty scans, and most edits look up one name or two.
        if (!m_complete && !m_index.contains(name))
            fill(++m_scans > 8 ? std::nullopt : std::optional(name));
        const auto found = m_index.find(name);
        return found == m_index.end() ? std::span<const Id<Element>>() : found->second;
    }

    std::vector<std::string> names() {
        fill({});
        std::vector<std::string> all;
        all.reserve(m_index.size());
        for (const auto& entry : m_index)
            all.emplace_back(entry.first);
        return all;
    }

private:
    static bool counts(const Node& node) { return !node.name.empty(); }
    static bool counts(const Value& value) { return value.isDefined() || value.isRead(); }

    void fill(std::optional<std::string_view> only) {
        m_complete = !only;
        if (m_complete)
            m_index.clear();
        const std::size_t end = std::is_same_v<Element, Node> ? m_model.nodeCapacity() : m_model.valueCapacity();
        for (Id<Element> id{0}; id.index < end; ++id.index)
            if (const Element* element = m_model.find(id);
                element && (!only || element->name == *only) && counts(*element))
                m_index[element->name].push_back(id);
    }

    const Model& m_model;
    std::unordered_map<std::string_view, std::vector<Id<Element>>> m_index;
    int m_scans = 0;
    bool m_complete = false;
};

} // namespace netwright
