#pragma once

#include "core/analysis/diff/fingerprints.h"

namespace netwright {

/// Elements of one model paired with those of another, each with one at most.
template <class Element>
class Pairs {
public:
    using Key = Id<Element>;

    /// Empty for one that has no partner.
    Key secondOf(Key first) const { return first.index < m_seconds.size() ? m_seconds[first.index] : Key{}; }
    Key firstOf(Key second) const { return second.index < m_firsts.size() ? m_firsts[second.index] : Key{}; }

    /// Does nothing unless both are there, and free.
    bool add(Key first, Key second) {
        if (!first || !second || secondOf(first) || firstOf(second))
            return false;
        m_seconds.resize(std::max<std::size_t>(m_seconds.size(), first.index + 1));
        m_firsts.resize(std::max<std::size_t>(m_firsts.size(), second.index + 1));
        m_seconds[first.index] = second;
        m_firsts[second.index] = first;
        return true;
    }

private:
    std::vector<Key> m_seconds;
    std::vector<Key> m_firsts;
};

/// The inputs and outputs of two main graphs, by name and then by position.
Pairs<Value> pairPorts(const Model& first, const Model& second);

/// The nodes of two main graphs, by name and then by structure.
Pairs<Node> pairNodes(const Model& first, const Model& second, Fingerprints& firstPrints, Fingerprints& secondPrints,
                      const std::stop_token& stop);

/// Pairs the items of two lists whose key only they have, once in each.
template <class Element, class KeyA, class KeyB, class Add>
void pairByKey(std::span<const Id<Element>> firsts, std::span<const Id<Element>> seconds, KeyA firstKey, KeyB secondKey,
               Add add) {
    struct Holders {
        Id<Element> second;
        int seconds = 0;
        int firsts = 0;
    };
    std::unordered_map<decltype(firstKey(Id<Element>())), Holders> holders;
    for (const Id<Element> second : seconds) {
        Holders& entry = holders[secondKey(second)];
        entry = {second, entry.seconds + 1};
    }
    for (const Id<Element> first : firsts)
        ++holders[firstKey(first)].firsts;
    for (const Id<Element> first : firsts)
        if (const Holders& entry = holders[firstKey(first)]; entry.firsts == 1 && entry.seconds == 1)
            add(first, entry.second);
}

} // namespace netwright
