#pragma once

#include "core/layout/flow.h"
#include "core/layout/lattice.h"

#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>

namespace netwright {

/// Gets the answers of answerWithDot to some requests, in any way. An answer is empty if it failed or took too long.
using AskDot = std::function<std::vector<std::string>(std::span<const std::string>, const std::stop_token&)>;

/// Limits how many pieces one drawing waits for. The others are sketched, and their requests kept for later.
struct Allowance {
    std::size_t pieces = SIZE_MAX;
    std::set<std::string> deferred;
};

/// Lays out flows in pieces, and remembers each piece: repeated layers cost one layout and look alike, and after an
/// edit only the pieces that it touched are laid out again. It may be used from several threads.
class Layouter {
public:
    explicit Layouter(AskDot askDot) : m_askDot(std::move(askDot)) {}

    Placement place(const Flow& flow, const std::stop_token& stop);
    /// The allowance goes to the pieces nearest to the box `inView`.
    Placement place(const Flow& flow, int inView, Allowance& allowance, const std::stop_token& stop);
    /// Puts requests to dot and remembers the answers. One that fails is tried once more.
    void learn(std::span<const std::string> requests, const std::stop_token& stop);

private:
    /// What is the same for all pieces with one lattice.
    struct Arrangement {
        std::vector<int> order;
        std::string request;
    };

    const Arrangement& arrangementOf(const Lattice& lattice, int& newOrders);

    AskDot m_askDot;
    std::recursive_mutex m_mutex;
    std::unordered_map<std::string, Arrangement> m_orders;
    /// Each vertex's x for each request, or nothing where dot failed.
    std::unordered_map<std::string, std::vector<int>> m_answers;
};

} // namespace netwright
