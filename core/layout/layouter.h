#pragma once

#include "core/layout/flow.h"

#include <functional>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>

namespace netwright {

/// Gets the answers of answerWithDot to some requests, in any way. An answer is empty if it failed or took too long.
using AskDot = std::function<std::vector<std::string>(std::span<const std::string>, const std::stop_token&)>;

/// Lays out flows in pieces, and remembers each piece: repeated layers cost one layout and look alike, and after an
/// edit only the pieces that it touched are laid out again. It may be used from several threads.
class Layouter {
public:
    explicit Layouter(AskDot askDot) : m_askDot(std::move(askDot)) {}

    Placement place(const Flow& flow, const std::stop_token& stop);

private:
    /// Each vertex's x for each request, or nothing where dot failed.
    std::vector<std::vector<int>> solve(std::span<const std::string> requests, const std::stop_token& stop);

    AskDot m_askDot;
    std::mutex m_mutex;
    std::unordered_map<std::string, std::vector<int>> m_answers;
};

} // namespace netwright
