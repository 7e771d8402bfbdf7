#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

namespace netwright {

/// Hands out names that are not taken.
class Names {
public:
    /// Returns whether it was still free.
    bool reserve(const std::string& name) { return m_taken.insert(name).second; }

    /// `wanted` if it is free, else with the first free number after it.
    std::string fresh(const std::string& wanted) {
        std::string name = wanted;
        while (name.empty() || !reserve(name))
            name = wanted + "_" + std::to_string(++m_lastNumber[wanted]);
        return name;
    }

private:
    std::unordered_set<std::string> m_taken;
    std::unordered_map<std::string, int> m_lastNumber;
};

} // namespace netwright
