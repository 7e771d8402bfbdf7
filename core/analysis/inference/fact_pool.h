#pragma once

#include "core/graph/fact.h"
#include "core/graph/formula.h"

#include <map>
#include <mutex>
#include <unordered_map>

namespace netwright {

/// Stores each distinct fact once for all versions of a model, so that facts can be compared by address.
class FactPool {
public:
    const Fact* intern(Fact fact) {
        std::string key;
        appendSignature(key, fact.type);
        key += fact.data ? 'd' : '-';
        appendSignature(key, fact.data.value_or(""));
        appendSignature(key, Type{.shape = fact.elements});
        const std::scoped_lock lock(m_mutex);
        const auto [found, isNew] = m_facts.try_emplace(std::move(key));
        if (isNew)
            found->second = std::move(fact);
        return &found->second;
    }

    /// An input's type with "?a", "?b" and so on for its sizes that have no name, so that they too can be followed.
    Type withAllSizesNamed(ValueId input, Type type) {
        const std::scoped_lock lock(m_mutex);
        for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
            if (Dim& dim = (*type.shape)[axis]; !Formula(dim).known()) {
                const std::size_t number = m_numbers.try_emplace({input, axis}, m_numbers.size()).first->second;
                dim.name =
                    "?" + (number < 26 ? std::string(1, static_cast<char>('a' + number)) : std::to_string(number));
            }
        return type;
    }

private:
    std::mutex m_mutex;
    std::map<std::pair<ValueId, std::size_t>, std::size_t> m_numbers;
    std::unordered_map<std::string, Fact> m_facts;
};

} // namespace netwright
