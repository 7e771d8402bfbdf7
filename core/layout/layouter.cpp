#include "core/layout/layouter.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/layout/stack.h"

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

/// Cuts a stretch of the sequence into pieces, from top to bottom.
class Cutter {
public:
    Cutter(const Flow& flow, const Sequence& sequence, int start) : m_flow(flow), m_sequence(sequence), m_start(start) {
        for (int net = 0; net < std::ssize(flow.nets); ++net)
            if (flow.nets[net].source == Flow::outside)
                m_entering.push_back(net);
        advance(0, start);
    }

    /// Ends a piece at `end`, with more cuts before it if it would be too costly.
    void cutAt(int end, std::vector<Piece>& pieces) {
        Piece piece(m_flow, m_sequence, m_start, end, m_entering);
        if (piece.cost() > mostVertices && end - m_start > 1)
            return halve(end, pieces);
        pieces.push_back(std::move(piece));
        advance(m_start, end);
        m_start = end;
    }

    void halve(int end, std::vector<Piece>& pieces) {
        const int margin = std::max(1, (end - m_start) / 4);
        cutAt(m_sequence.bestCut(m_start + margin, end - margin), pieces);
        cutAt(end, pieces);
    }

private:
    void advance(int from, int to) {
        for (int place = from; place < to; ++place)
            m_entering.append_range(m_sequence.netsFrom(m_sequence.boxAt(place)));
        std::erase_if(m_entering, [&](int net) { return m_sequence.reachOf(net) < to; });
    }

    const Flow& m_flow;
    const Sequence& m_sequence;
    int m_start;
    std::vector<int> m_entering;
};

std::vector<int> parseAnswer(const std::string& answer) {
    std::vector<int> xs;
    for (const std::string& word : split(answer, ' '))
        xs.push_back(static_cast<int>(parseInteger(word).value_or(0)));
    return xs;
}

} // namespace

std::vector<std::vector<int>> Layouter::solve(std::span<const std::string> requests, const std::stop_token& stop) {
    const std::scoped_lock lock(m_mutex);
    if (m_answers.size() > mostRemembered)
        m_answers.clear();
    std::set<std::string_view> distinct;
    for (const std::string& request : requests)
        if (!m_answers.contains(request))
            distinct.insert(request);
    const std::vector<std::string> missing(distinct.begin(), distinct.end());
    if (!missing.empty()) {
        const std::vector<std::string> answers = m_askDot(missing, stop);
        stopIfAsked(stop);
        // Failures are remembered too, so that an edit does not wait for the same piece to time out again.
        for (const auto& [request, answer] : std::views::zip(missing, answers))
            m_answers.emplace(request, parseAnswer(answer));
    }
    std::vector<std::vector<int>> found;
    for (const std::string& request : requests)
        found.push_back(m_answers.at(request));
    return found;
}

Placement Layouter::place(const Flow& flow, const std::stop_token& stop) {
    const Sequence sequence(flow);
    std::vector<Piece> pending;
    Cutter cutter(flow, sequence, 0);
    for (int start = 0; start < sequence.size();) {
        stopIfAsked(stop);
        const int rest = sequence.size() - start;
        start = rest <= mostBoxes
                    ? sequence.size()
                    : sequence.bestCut(start + fewestBoxes, start + std::min(mostBoxes, rest - fewestBoxes));
        cutter.cutAt(start, pending);
    }

    // A piece that dot fails on is halved. A single box needs no dot, so this ends with everything placed.
    std::vector<Piece> done;
    while (!pending.empty()) {
        std::vector<Piece> asked;
        std::vector<std::string> requests;
        for (Piece& piece : std::exchange(pending, {})) {
            std::string request = piece.request();
            if (piece.end() - piece.first() == 1) {
                piece.spreadOut();
                done.push_back(std::move(piece));
            } else {
                requests.push_back(std::move(request));
                asked.push_back(std::move(piece));
            }
        }
        for (auto&& [piece, xs] : std::views::zip(asked, solve(requests, stop))) {
            if (xs.size() != piece.vertices().size()) {
                Cutter(flow, sequence, piece.first()).halve(piece.end(), pending);
                continue;
            }
            piece.accept(xs);
            done.push_back(std::move(piece));
        }
    }
    std::ranges::sort(done, {}, &Piece::first);
    return stack(flow, sequence, done);
}

} // namespace netwright
