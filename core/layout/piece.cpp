#include "core/layout/piece.h"

#include <climits>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace netwright {
namespace {

// How hard Graphviz tries to keep a link vertical.
constexpr int spineWeight = 24;
constexpr int trunkWeight = 8;
constexpr int directWeight = 3;
constexpr int bendWeight = 1;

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
        if (limit != INT_MAX && (tethers[index] == 0 || tethers[index] < outputs[index]))
            m_vertices[index].rank = limit;
    }
    for (const auto& [parent, child] : edges)
        m_vertices[child].rank = std::max(m_vertices[child].rank, m_vertices[parent].rank + 1);

    std::vector<int> used(std::from_range, m_vertices | std::views::transform(&Vertex::rank));
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (Vertex& vertex : m_vertices)
        vertex.rank = static_cast<int>(std::ranges::lower_bound(used, vertex.rank) - used.begin());
    m_rankCount = static_cast<int>(used.size());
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

std::string Piece::request() {
    struct Link {
        int from;
        int to;
        int weight;
    };
    const int boxCount = m_end - m_first;
    m_vertices.resize(boxCount);
    std::vector<Link> links;
    // For each net, the number that added to a rank gives its vertex there.
    std::unordered_map<int, int> vertexBase;
    for (const Span& span : m_spans) {
        vertexBase[span.net] = static_cast<int>(m_vertices.size()) - span.fromRank;
        const Flow::Net& net = m_flow->nets[span.net];
        const auto continuesSpine = [&](const Flow::Reader& reader) {
            return m_sequence->spineInto(reader.box) == span.net;
        };
        const auto spineReader = std::ranges::find_if(net.readers, continuesSpine);
        const int spineEnd = spineReader == net.readers.end() || indexOf(spineReader->box) < 0 ? 0
                             : holds(spineReader->box) ? m_vertices[indexOf(spineReader->box)].rank
                                                       : m_rankCount;
        for (int rank = span.fromRank; rank < span.toRank; ++rank) {
            const int vertex = static_cast<int>(m_vertices.size());
            m_vertices.push_back({.rank = rank, .net = span.net});
            if (rank > span.fromRank)
                links.push_back({vertex - 1, vertex, rank < spineEnd ? spineWeight : trunkWeight});
            else if (holds(net.source))
                links.push_back({indexOf(net.source), vertex, rank < spineEnd ? spineWeight : bendWeight});
        }
    }
    std::vector<int> lastReader(m_vertices.size(), -1);
    for (int index = 0; index < boxCount; ++index) {
        const Vertex& vertex = m_vertices[index];
        for (const int link : m_sequence->linksInto(vertex.box)) {
            const auto [net, reader] = m_sequence->link(link);
            const int source = indexOf(m_flow->nets[net].source);
            if (m_flow->nets[net].readers[reader].tagged || source >= index || vertex.rank == 0)
                continue;
            const bool direct = source >= 0 && m_vertices[source].rank == vertex.rank - 1;
            const int from = direct ? source : vertexBase.at(net) + vertex.rank - 1;
            if (std::exchange(lastReader[from], index) != index)
                links.push_back({from, index,
                                 m_sequence->spineInto(vertex.box) == net ? spineWeight
                                 : direct                                 ? directWeight
                                                                          : bendWeight});
        }
    }

    std::string request;
    const auto put = [&](auto number) { request += std::to_string(number) + ' '; };
    put(m_vertices.size());
    put(links.size());
    for (const Vertex& vertex : m_vertices) {
        put(vertex.rank);
        put(vertex.box < 0 ? 0 : std::lround(m_flow->boxes[vertex.box].clearance));
        put(vertex.box >= 0 && m_flow->boxes[vertex.box].ordered ? 1 : 0);
    }
    for (const Link& link : links)
        for (const int number : {link.from, link.to, link.weight})
            put(number);
    return request;
}

void Piece::spreadOut() {
    double x = m_flow->boxes[m_vertices.front().box].clearance / 2;
    for (Vertex& vertex : std::span(m_vertices).subspan(1))
        vertex.x = x += laneSpacing;
}

void Piece::accept(std::span<const int> xs) {
    for (std::size_t index = 0; index < m_vertices.size(); ++index)
        m_vertices[index].x = xs[index];
}

} // namespace netwright
