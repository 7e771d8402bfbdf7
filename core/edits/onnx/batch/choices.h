#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

namespace netwright::batch {

/// A batch of 1 leaves no trace in a shape, so a Reshape may have several places for it. These are the choices made so
/// far. An obstacle goes back to the latest that it rests on, and leaves the others alone.
class Choices {
public:
    /// The trace is about to take this step, for the first time or again.
    void startStep(std::size_t step) { m_step = step; }
    /// Which of `count` alternatives to take, and the number of this choice.
    std::pair<std::size_t, int> choose(std::size_t count, int restsOn);
    /// Changes one of these choices or of those behind them, and returns the step to go on from. Nothing if all have
    /// been tried.
    std::optional<std::size_t> revise(std::span<const int> suspects);

private:
    struct Choice {
        std::size_t step = 0;
        std::size_t count = 0;
        std::size_t taken = 0;
        /// The earlier choices that it rests on, or that its alternatives failed together with.
        std::set<int> suspects;
    };

    std::vector<Choice> m_choices;
    /// A step that is taken again meets its choices again.
    std::size_t m_next = 0;
    std::size_t m_step = 0;
};

} // namespace netwright::batch
