#include "core/layout/sequence.h"

#include <numeric>
#include <ranges>

namespace netwright {

Sequence::Sequence(const Flow& flow) {
    indexLinks(flow);
    arrange(flow);
    findSpine(flow);
    rateCuts(flow);
    findSides(flow);
}

void Sequence::indexLinks(const Flow& flow) {
    std::vector<std::pair<int, int>> sources;
    for (int net = 0; net < std::ssize(flow.nets); ++net) {
        if (flow.nets[net].source != Flow::outside)
            sources.emplace_back(flow.nets[net].source, net);
        for (int reader = 0; reader < std::ssize(flow.nets[net].readers); ++reader)
            m_links.push_back({net, reader});
    }
    const auto readerOf = [&](const Link& link) -> const Flow::Reader& {
        return flow.nets[link.net].readers[link.reader];
    };
    std::ranges::stable_sort(m_links, {}, [&](const Link& link) { return readerOf(link).slot; });
    std::vector<std::pair<int, int>> arrivals;
    for (int index = 0; index < std::ssize(m_links); ++index)
        arrivals.emplace_back(readerOf(m_links[index]).box, index);
    m_linksInto = Adjacency(flow.boxes.size(), arrivals);
    m_netsFrom = Adjacency(flow.boxes.size(), sources);
}

void Sequence::arrange(const Flow& flow) {
    const int count = static_cast<int>(flow.boxes.size());
    const auto everyBox = std::views::iota(0, count);
    std::vector<std::pair<int, int>> edges;
    for (const int box : everyBox)
        for (const int index : linksInto(box))
            if (const int source = flow.nets[m_links[index].net].source; source != Flow::outside)
                edges.emplace_back(box, source);

    // A first walk gives each box its depth. An edge that it does not respect closes a cycle, and is dropped.
    Adjacency parents(flow.boxes.size(), edges);
    std::vector<int> depth(count, -1);
    for (const int box : postOrder(count, everyBox | std::views::reverse, [&](int at) { return parents[at]; })) {
        int deepest = -1;
        for (const int parent : parents[box])
            deepest = std::max(deepest, depth[parent]);
        depth[box] = deepest + 1;
    }
    std::erase_if(edges, [&](const auto& edge) { return depth[edge.second] >= depth[edge.first]; });

    // Walking up the deepest input first leaves each side chain and each input just before the box that needs it.
    std::ranges::stable_sort(edges, std::greater(), [&](const auto& edge) { return depth[edge.second]; });
    parents = Adjacency(flow.boxes.size(), edges);
    std::vector<bool> isSink(count, true);
    for (const auto& [box, parent] : edges)
        isSink[parent] = false;
    std::vector<int> sinks(std::from_range, everyBox | std::views::filter([&](int box) { return isSink[box]; }));
    std::ranges::stable_sort(sinks, std::greater(), [&](int box) { return depth[box]; });
    m_order = postOrder(count, sinks, [&](int at) { return parents[at]; });

    // What only a later sink needs moves up to just after the last box that it hangs from.
    std::vector<int> anchor(count, -1);
    for (int first = 0, last = 0; last < count; ++last) {
        if (!isSink[m_order[last]])
            continue;
        int hangsFrom = -1;
        for (int at = first; at <= last; ++at)
            for (const int parent : parents[m_order[at]])
                hangsFrom = std::max(hangsFrom, anchor[parent]);
        for (; first <= last; ++first)
            anchor[m_order[first]] = hangsFrom < 0 ? first : hangsFrom;
    }
    std::ranges::stable_sort(m_order, {}, [&](int box) { return anchor[box]; });
    m_places.resize(count);
    for (const int place : everyBox)
        m_places[m_order[place]] = place;
}

void Sequence::findSpine(const Flow& flow) {
    std::vector<int> length(size());
    std::vector<int> longestInto(size(), -1);
    for (const int box : m_order)
        for (const int index : linksInto(box)) {
            const auto [net, reader] = m_links[index];
            const int source = flow.nets[net].source;
            const int above = source == Flow::outside ? 0 : length[source];
            if (!flow.nets[net].readers[reader].tagged && placeOf(source) < placeOf(box) && above >= length[box]) {
                length[box] = above + 1;
                longestInto[box] = net;
            }
        }
    m_spine.assign(size(), -1);
    if (size() == 0)
        return;
    for (int box = static_cast<int>(std::ranges::max_element(length) - length.begin()); box != Flow::outside;
         box = longestInto[box] < 0 ? Flow::outside : flow.nets[longestInto[box]].source) {
        m_spine[box] = longestInto[box];
        m_spineStart = box;
    }
}

void Sequence::rateCuts(const Flow& flow) {
    std::vector<int> crossing(size() + 2);
    for (const Flow::Net& net : flow.nets) {
        int reach = net.leaves ? size() : placeOf(net.source);
        for (const Flow::Reader& reader : net.readers)
            reach = std::max(reach, reader.tagged ? 0 : placeOf(reader.box));
        m_reach.push_back(reach);
        ++crossing[placeOf(net.source) + 1];
        --crossing[reach + 1];
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());

    constexpr int neighbourhood = 4;
    for (int place = 0; place < size(); ++place) {
        std::uint64_t hash = 0;
        for (int at = std::max(0, place - neighbourhood); at < std::min(size(), place + neighbourhood); ++at) {
            const Flow::Box& box = flow.boxes[boxAt(at)];
            hash =
                (hash ^ static_cast<std::uint64_t>(box.width * 1000 + box.height) ^ linksInto(boxAt(at)).size() << 40) *
                0x9e3779b97f4a7c15;
            hash ^= hash >> 29;
        }
        m_cutCosts.emplace_back(crossing[place], hash);
    }
}

void Sequence::findSides(const Flow& flow) {
    m_sides.resize(flow.nets.size());
    for (int box = 0; box < size(); ++box) {
        if (spineInto(box) < 0 || !flow.boxes[box].ordered)
            continue;
        for (int side = -1; const int index : linksInto(box))
            if (const int net = m_links[index].net; net == spineInto(box))
                side = 1;
            else if (reachOf(net) == placeOf(box))
                m_sides[net] = side;
    }
}

int Sequence::bestCut(int first, int last) const {
    return std::ranges::min(std::views::iota(first, last + 1), {}, [&](int place) { return m_cutCosts[place]; });
}

} // namespace netwright
