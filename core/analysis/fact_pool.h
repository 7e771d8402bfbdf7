#pragma once

#include "core/graph/fact.h"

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
        return &m_facts.try_emplace(std::move(key), std::move(fact)).first->second;
    }

private:
    std::mutex m_mutex;
    std::unordered_map<std::string, Fact> m_facts;
};

} // namespace netwright
