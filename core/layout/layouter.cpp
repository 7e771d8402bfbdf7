#include "core/layout/layouter.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/layout/stack.h"
#include "core/layout/untangle.h"

#include <cmath>
#include <ranges>
#include <set>
#include <utility>

namespace netwright {
namespace {

constexpr int fewestBoxes = 40;
constexpr int mostBoxes = 160;
/// Dot's time grows steeply with the vertices, most of which are where long wires pass ranks.
constexpr std::size_t mostVertices = 900;
constexpr std::size_t mostRemembered = 20'000;

/// Few models have more distinct pieces than this. In those, the rest get a brief search for their order.
constexpr int mostThoroughOrders = 24;
constexpr int thoroughAttempts = 60;
constexpr int briefAttempts = 2;

/// Cuts the sequence into pieces, from top to bottom.
class Cutter {
public:
    Cutter(const Flow& flow, const Sequence& sequence) : m_flow(flow), m_sequence(sequence) {
        for (int net = 0; net < std::ssize(flow.nets); ++net)
            if (flow.nets[net].source == Flow::outside)
                m_entering.push_back(net);
        advance(0);
    }

    std::vector<Piece> run() {
        while (m_start < m_sequence.size()) {
            const int rest = m_sequence.size() - m_start;
            cutAt(rest <= mostBoxes
                      ? m_sequence.size()
                      : m_sequence.bestCut(m_start + fewestBoxes, m_start + std::min(mostBoxes, rest - fewestBoxes)));
        }
        return std::move(m_pieces);
    }

private:
    /// Ends a piece at `end`, with more cuts before it if it would be too costly.
    void cutAt(int end) {
        if (Piece piece(m_flow, m_sequence, m_start, end, m_entering);
            piece.cost() <= mostVertices || end - m_start == 1) {
            m_pieces.push_back(std::move(piece));
            return advance(end);
        }
        const int margin = std::max(1, (end - m_start) / 4);
        cutAt(m_sequence.bestCut(m_start + margin, end - margin));
        cutAt(end);
    }

    void advance(int to) {
        for (; m_start < to; ++m_start)
            m_entering.append_range(m_sequence.netsFrom(m_sequence.boxAt(m_start)));
        std::erase_if(m_entering, [&](int net) { return m_sequence.reachOf(net) < to; });
    }

    const Flow& m_flow;
    const Sequence& m_sequence;
    int m_start = 0;
    std::vector<int> m_entering;
    std::vector<Piece> m_pieces;
};

Seam seamAbove(const Flow& flow) {
    Seam seam;
    for (int net = 0; net < std::ssize(flow.nets); ++net)
        if (const std::optional<double> entry = flow.nets[net].entry)
            seam.emplace_back(net, static_cast<int>(std::lround(*entry)));
    std::ranges::stable_sort(seam, {}, &Seam::value_type::second);
    return seam;
}

std::vector<int> parseAnswer(const std::string& answer) {
    std::vector<int> xs;
    for (const std::string& word : split(answer, ' '))
        xs.push_back(static_cast<int>(parseInteger(word).value_or(0)));
    return xs;
}

} // namespace

void Layouter::learn(std::span<const std::string> requests, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    std::vector<std::string> pending(std::from_range, requests);
    for (int attempt = 0; attempt < 2 && !pending.empty(); ++attempt) {
        const std::vector<std::string> asked = std::exchange(pending, {});
        const std::vector<std::string> answers = m_askDot(asked, stop);
        stopIfAsked(stop);
        // A second failure is remembered, so that an edit does not wait for the same piece to time out again.
        for (const auto& [request, answer] : std::views::zip(asked, answers))
            if (answer.empty() && attempt == 0)
                pending.push_back(request);
            else
                m_answers.emplace(request, parseAnswer(answer));
    }
}

const Layouter::Arrangement& Layouter::arrangementOf(const Lattice& lattice, int& newOrders) {
    const auto [found, isNew] = m_orders.try_emplace(lattice.key());
    Arrangement& arrangement = found->second;
    if (isNew) {
        arrangement.order = untangle(lattice, ++newOrders <= mostThoroughOrders ? thoroughAttempts : briefAttempts);
        arrangement.request = lattice.request(arrangement.order);
    }
    return arrangement;
}

Placement Layouter::place(const Flow& flow, const std::stop_token& stop) {
    Allowance unlimited;
    return place(flow, -1, unlimited, stop);
}

Placement Layouter::place(const Flow& flow, int inView, Allowance& allowance, const std::stop_token& stop) {
    const Sequence sequence(flow);
    std::vector<Piece> pieces = Cutter(flow, sequence).run();

    const std::scoped_lock lock(m_mutex);
    if (m_orders.size() > mostRemembered) {
        m_orders.clear();
        m_answers.clear();
    }
    Seam seam = seamAbove(flow);
    int newOrders = 0;
    std::vector<std::string> requests;
    std::vector<std::pair<int, std::size_t>> byDistance;
    for (Piece& piece : pieces) {
        stopIfAsked(stop);
        piece.enter(seam);
        const Arrangement& arrangement = arrangementOf(piece.lattice(), newOrders);
        piece.arrange(arrangement.order, seam);
        requests.push_back(arrangement.request);
        if (!piece.isPlain() && !m_answers.contains(requests.back()))
            byDistance.emplace_back(std::abs((piece.first() + piece.end()) / 2 - sequence.placeOf(inView)),
                                    requests.size() - 1);
    }

    std::ranges::sort(byDistance);
    std::set<std::string> wanted;
    for (const std::size_t piece : byDistance | std::views::values)
        (wanted.size() < allowance.pieces || wanted.contains(requests[piece]) ? wanted : allowance.deferred)
            .insert(requests[piece]);
    allowance.pieces -= wanted.size();
    learn(std::vector(std::from_range, wanted), stop);

    for (auto&& [piece, request] : std::views::zip(pieces, requests)) {
        const auto answer = m_answers.find(request);
        piece.place(answer == m_answers.end() ? std::span<const int>() : answer->second);
    }
    return stack(flow, sequence, pieces);
}

} // namespace netwright
