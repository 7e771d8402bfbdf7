#include "core/layout/piece.h"

#include <climits>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace netwright {
namespace {

// How hard Graphviz tries to keep a link vertical.
constexpr int spineWeight = 96;
constexpr int trunkWeight = 32;
constexpr int directWeight = 12;
constexpr int bendWeight = 4;

/// Replaces a member of each item with its place among the distinct values, and returns how many those are.
template <class Item>
int renumber(std::vector<Item>& items, int Item::* member) {
    std::vector<int> used(std::from_range, items | std::views::transform(member));
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (Item& item : items)
        item.*member = static_cast<int>(std::ranges::lower_bound(used, item.*member) - used.begin());
    return static_cast<int>(used.size());
}

} // namespace

Piece::Piece(const Flow& flow, const Sequence& sequence, int first, int end, std::span<const int> entering)
    : m_flow(&flow), m_sequence(&sequence), m_first(first), m_end(end) {
    for (int place = first; place < end; ++place)
        m_vertices.push_back({.box = sequence.boxAt(place)});
    assignRanks();
    findSpans(entering);
}

void Piece::assignRanks() {
    const int count = m_end - m_first;
    std::vector<std::pair<int, int>> edges;
    // The wires that get longer if a box moves down. Those from a box that can follow it do not count.
    std::vector<int> tethers(count);
    std::vector<int> outputs(count);
    for (int index = 0; index < count; ++index) {
        const int box = m_vertices[index].box;
        for (const int link : m_sequence->linksInto(box)) {
            const Flow::Net& net = m_flow->nets[m_sequence->link(link).net];
            const int parent = indexOf(net.source);
            if (parent >= index)
                continue;
            if (parent >= 0) {
                edges.emplace_back(parent, index);
                m_vertices[index].rank = std::max(m_vertices[index].rank, m_vertices[parent].rank + 1);
            }
            if (!net.readers[m_sequence->link(link).reader].tagged &&
                (parent < 0 || tethers[parent] > 0 || outputs[parent] > 1 || net.readers.size() > 1))
                ++tethers[index];
        }
        for (const int net : m_sequence->netsFrom(box))
            outputs[index] += m_sequence->reachOf(net) > m_first + index ? 1 : 0;
    }

    // Every box is now as high as it can be. Move down those whose wires get shorter for it.
    const Adjacency children(m_vertices.size(), edges);
    const std::vector<int> slack = findSlack();
    const int lowest = std::ranges::max(m_vertices, {}, &Vertex::rank).rank;
    const auto isSink = [&](int index) { return outputs[index] == 0 && children[index].empty(); };
    for (int index = count - 1; index >= 0; --index) {
        int limit = INT_MAX;
        for (const int child : children[index])
            if (!isSink(child))
                limit = std::min(limit, m_vertices[child].rank - 1);
        const auto leaves = [&](int net) { return m_sequence->reachOf(net) >= m_end; };
        if (std::ranges::any_of(m_sequence->netsFrom(m_vertices[index].box), leaves))
            limit = std::min(limit, lowest);
        if (limit == INT_MAX && !children[index].empty())
            limit = std::ranges::min(children[index] |
                                     std::views::transform([&](int child) { return m_vertices[child].rank; })) -
                    1;
        if (int& rank = m_vertices[index].rank; limit != INT_MAX)
            rank =
                tethers[index] == 0 || tethers[index] < outputs[index] ? limit : std::min(limit, rank + slack[index]);
    }
    for (const auto& [parent, child] : edges)
        m_vertices[child].rank = std::max(m_vertices[child].rank, m_vertices[parent].rank + 1);

    m_rankCount = renumber(m_vertices, &Vertex::rank);
}

std::vector<int> Piece::findSlack() const {
    constexpr int unlimited = INT_MAX / 2;
    // A net's trunk runs to its lowest reader anyway, so the others can move down beside it.
    std::unordered_map<int, int> trunkEnd;
    const auto wiredLinksInto = [&](int box) {
        return m_sequence->linksInto(box) | std::views::transform([&](int link) { return m_sequence->link(link); }) |
               std::views::filter([this, box](const Sequence::Link& link) {
                   const Flow::Net& net = m_flow->nets[link.net];
                   return !net.readers[link.reader].tagged && indexOf(net.source) < indexOf(box);
               });
    };
    for (const Vertex& vertex : m_vertices)
        for (const Sequence::Link& link : wiredLinksInto(vertex.box))
            trunkEnd[link.net] =
                std::max(trunkEnd[link.net], m_sequence->reachOf(link.net) >= m_end ? unlimited : vertex.rank);

    std::vector<int> slack(m_vertices.size(), unlimited);
    for (const Vertex& vertex : m_vertices)
        for (const Sequence::Link& link : wiredLinksInto(vertex.box)) {
            const Flow::Net& net = m_flow->nets[link.net];
            const bool follows = holds(net.source) && net.readers.size() == 1 && !net.leaves &&
                                 m_sequence->netsFrom(net.source).size() == 1;
            int& own = slack[indexOf(vertex.box)];
            own = std::min(own, follows ? slack[indexOf(net.source)] : trunkEnd[link.net] - vertex.rank);
        }
    return slack;
}

void Piece::findSpans(std::span<const int> entering) {
    // Nets are listed by where the piece first meets them, never by number, so that equal pieces come out equal.
    std::unordered_map<int, std::size_t> spanOf;
    const auto extend = [&](int net, int toRank) {
        const int source = m_flow->nets[net].source;
        const int fromRank = holds(source) ? m_vertices[indexOf(source)].rank + 1 : 0;
        const auto [found, isNew] = spanOf.try_emplace(net, m_spans.size());
        if (isNew)
            m_spans.push_back({net, fromRank, fromRank});
        Span& span = m_spans[found->second];
        span.toRank = std::max(span.toRank, m_sequence->reachOf(net) >= m_end ? m_rankCount : toRank);
    };
    for (const Vertex& vertex : m_vertices) {
        for (const int link : m_sequence->linksInto(vertex.box)) {
            const auto [net, reader] = m_sequence->link(link);
            if (!m_flow->nets[net].readers[reader].tagged && indexOf(m_flow->nets[net].source) < indexOf(vertex.box))
                extend(net, vertex.rank);
        }
        for (const int net : m_sequence->netsFrom(vertex.box))
            extend(net, 0);
    }
    for (const int net : entering)
        if (!spanOf.contains(net))
            m_passing.push_back(net);
}

std::size_t Piece::cost() const {
    auto total = static_cast<std::size_t>(m_end - m_first);
    for (const Span& span : m_spans)
        total += static_cast<std::size_t>(span.toRank - span.fromRank);
    return total;
}

int Piece::outletOf(int net) const {
    const Flow::Net& found = m_flow->nets[net];
    return m_flow->boxes[found.source].ordered ? static_cast<int>(std::lround(found.offset)) : 0;
}

void Piece::addTrunk(Span& span) {
    span.vertexBase = static_cast<int>(m_vertices.size()) - span.fromRank;
    const Flow::Net& net = m_flow->nets[span.net];
    const auto spineReader = std::ranges::find(
        net.readers, span.net, [&](const Flow::Reader& reader) { return m_sequence->spineInto(reader.box); });
    const int spineEnd = spineReader == net.readers.end() || indexOf(spineReader->box) < 0 ? 0
                         : holds(spineReader->box) ? m_vertices[indexOf(spineReader->box)].rank
                                                   : m_rankCount;
    for (int rank = span.fromRank; rank < span.toRank; ++rank) {
        const int vertex = static_cast<int>(m_vertices.size());
        m_vertices.push_back({.rank = rank, .net = span.net});
        if (rank > span.fromRank)
            m_lattice.links.push_back({vertex - 1, vertex, rank < spineEnd ? spineWeight : trunkWeight});
        else if (holds(net.source))
            m_lattice.links.push_back(
                {indexOf(net.source), vertex, rank < spineEnd ? spineWeight : bendWeight, outletOf(span.net)});
    }
}

void Piece::enter(const Seam& above) {
    const std::unordered_map<int, int> places(std::from_range, above);
    const auto addEntry = [&](int net, int vertex, int inlet) {
        if (const auto place = places.find(net); place != places.end())
            m_lattice.entries.push_back({vertex, inlet, place->second});
    };
    std::unordered_map<int, int> vertexBase;
    for (Span& span : m_spans) {
        addTrunk(span);
        vertexBase[span.net] = span.vertexBase;
        if (span.fromRank == 0 && span.toRank > 0)
            addEntry(span.net, span.vertexBase, 0);
    }
    std::unordered_map<int, int> lastReader;
    for (int index = 0; index < m_end - m_first; ++index) {
        const Vertex& vertex = m_vertices[index];
        int inlet = 0;
        for (const int link : m_sequence->linksInto(vertex.box)) {
            const auto [net, reader] = m_sequence->link(link);
            const int source = indexOf(m_flow->nets[net].source);
            if (m_flow->nets[net].readers[reader].tagged || source >= index ||
                std::exchange(lastReader[net], index + 1) == index + 1)
                continue;
            inlet += m_flow->boxes[vertex.box].ordered ? 1 : 0;
            const bool direct = source >= 0 && m_vertices[source].rank == vertex.rank - 1;
            const int weight = m_sequence->spineInto(vertex.box) == net ? spineWeight
                               : direct                                 ? directWeight
                                                                        : bendWeight;
            const auto lean = static_cast<int>(m_flow->nets[net].readers[reader].inlet.value_or(0));
            if (vertex.rank == 0)
                addEntry(net, index, inlet);
            else if (direct)
                m_lattice.links.push_back({source, index, weight, outletOf(net), inlet, lean});
            else
                m_lattice.links.push_back({vertexBase.at(net) + vertex.rank - 1, index, weight, 0, inlet, lean});
        }
    }
    addExits();
    // Only the order of the places counts, and the nets that pass by must not make equal pieces differ.
    renumber(m_lattice.entries, &Lattice::Anchor::place);
    renumber(m_lattice.exits, &Lattice::Anchor::place);
    for (const Vertex& vertex : m_vertices) {
        const Flow::Box box = vertex.box < 0 ? Flow::Box{} : m_flow->boxes[vertex.box];
        m_lattice.vertices.push_back(
            {vertex.rank, static_cast<int>(std::ceil(box.left)), static_cast<int>(std::ceil(box.right))});
    }
}

int Piece::exitOf(const Span& span) const {
    if (m_sequence->reachOf(span.net) < m_end)
        return -1;
    return span.toRank > span.fromRank ? span.vertexBase + span.toRank - 1 : indexOf(m_flow->nets[span.net].source);
}

void Piece::addExits() {
    // A net that ends on the spine should leave on the side from which it will arrive, and outside shorter ones.
    for (const Span& span : m_spans) {
        const int vertex = exitOf(span);
        const int reach = m_sequence->reachOf(span.net);
        if (const auto exit = m_flow->nets[span.net].exit; exit && m_end == m_sequence->size())
            m_lattice.exits.push_back({vertex, 0, static_cast<int>(std::lround(*exit))});
        if (vertex < 0 || reach == m_sequence->size())
            continue;
        const auto continuesSpine = [&](const Flow::Reader& reader) {
            return m_sequence->spineInto(reader.box) == span.net && m_sequence->placeOf(reader.box) >= m_end;
        };
        if (std::ranges::any_of(m_flow->nets[span.net].readers, continuesSpine))
            m_lattice.exits.push_back({vertex});
        else if (const int side = m_sequence->sideOf(span.net); side != 0)
            m_lattice.exits.push_back({vertex, 0, side * reach});
    }
}

void Piece::arrange(std::span<const int> order, Seam& seam) {
    m_order.assign_range(order);
    std::vector<int> places(order.size());
    for (int place = 0; const int vertex : order)
        places[vertex] = place++;

    // Passing nets stay on their side of the spine, as stack() leaves them.
    const std::unordered_set<int> passing(std::from_range, m_passing);
    const auto onSpine = [&](int net) {
        return std::ranges::any_of(m_flow->nets[net].readers, [&](const Flow::Reader& reader) {
            return holds(reader.box) && m_sequence->spineInto(reader.box) == net;
        });
    };
    std::vector<std::tuple<int, int, int, int>> sorted;
    for (int side = -1; const auto& [net, place] : seam)
        if (passing.contains(net))
            sorted.emplace_back(side, place, 0, net);
        else if (side < 0 && onSpine(net))
            side = 1;
    for (const Span& span : m_spans)
        if (const int vertex = exitOf(span); vertex >= 0)
            sorted.emplace_back(0, places[vertex], m_vertices[vertex].box < 0 ? 0 : outletOf(span.net), span.net);
    std::ranges::sort(sorted);

    seam.clear();
    for (std::optional<std::tuple<int, int, int>> last; const auto& [side, place, outlet, net] : sorted) {
        const bool tied = std::exchange(last, std::tuple(side, place, outlet)) == std::tuple(side, place, outlet);
        seam.emplace_back(net, tied ? seam.back().second : static_cast<int>(seam.size()));
    }
}

void Piece::place(std::span<const int> xs) {
    std::vector<int> usable =
        m_lattice.isPlacedBy(xs, m_order) ? std::vector(std::from_range, xs) : m_lattice.sketch(m_order);
    m_lattice.alignFirstRank(usable, m_order);
    for (auto&& [vertex, x] : std::views::zip(m_vertices, usable))
        vertex.x = x;
}

} // namespace netwright
