#include "core/edits/onnx/batch/choices.h"

#include <algorithm>
#include <utility>

namespace netwright::batch {

std::pair<std::size_t, int> Choices::choose(std::size_t count, int restsOn) {
    if (m_next == m_choices.size())
        m_choices.push_back({m_step, count, 0, {restsOn}});
    const std::size_t taken = std::min(m_choices[m_next].taken, count - 1);
    return {taken, static_cast<int>(m_next++)};
}

std::optional<std::size_t> Choices::revise(std::span<const int> suspects) {
    std::set<int> open(suspects.begin(), suspects.end());
    while (!open.empty() && *open.rbegin() >= 0) {
        const int latest = open.extract(std::prev(open.end())).value();
        if (std::cmp_greater_equal(latest, m_choices.size()))
            continue;
        m_choices.resize(latest + 1);
        Choice& choice = m_choices.back();
        choice.suspects.merge(open);
        if (++choice.taken < choice.count) {
            m_next = std::ranges::lower_bound(m_choices, choice.step, {}, &Choice::step) - m_choices.begin();
            return choice.step;
        }
        open = choice.suspects;
    }
    return std::nullopt;
}

} // namespace netwright::batch
