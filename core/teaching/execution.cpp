#include "core/teaching/execution.h"

#include "core/analysis/schedule/narration.h"
#include "core/graph/dialect.h"

#include <ranges>

namespace netwright {

Execution::Execution(TracePtr trace) : m_trace(std::move(trace)) {
    if (m_trace->inside.skipsIterations)
        refuse("This run has too many iterations to list them all. Give it inputs that need fewer.");
    // The trace tells of a node after what is inside it. These are the steps of the nodes that have been entered.
    std::vector<std::size_t> open;
    m_trace->forEachStep([&](NodeId node, PlaceView place) {
        if (open.size() > place.size()) {
            m_steps[open.back()].end = static_cast<int>(m_steps.size());
            open.pop_back();
            return true;
        }
        for (std::size_t depth = open.size(); depth < place.size(); ++depth) {
            open.push_back(m_steps.size());
            m_steps.push_back({place[depth].node, place.first(depth), INT_MAX});
        }
        m_steps.push_back({node, place, static_cast<int>(m_steps.size()) + 1});
        return true;
    });
    Addresses addresses(m_trace->version->model);
    for (int index = 0; const Step& step : m_steps) {
        m_stepsOf[step.node].push_back(index++);
        m_numbers.emplace(step.node, addresses.positionOf(step.node));
    }
}

std::string Execution::nameOf(NodeId node) const {
    return briefName(m_trace->version->model.node(node), m_numbers.at(node));
}

std::string Execution::whereIs(const Step& step) const {
    std::vector<std::string> parts;
    for (const Level& level : step.place)
        parts.push_back(level.isCall           ? "call " + nameOf(level.node)
                        : level.iteration >= 0 ? text("iteration {}", grouped(level.iteration + 1))
                                               : titleOf(m_trace->version->model, level.graph));
    return joined(parts, " › ");
}

const Execution::Step* Execution::stepAt(int frame) const {
    return frame > 0 && frame <= std::ssize(m_steps) ? &m_steps[frame - 1] : nullptr;
}

NodeId Execution::focusAt(int frame) const {
    return stepAt(frame) ? stepAt(frame)->node : NodeId{};
}

std::string Execution::counterAt(int frame) const {
    return text("Step {} of {}", grouped(std::min<std::int64_t>(frame, std::ssize(m_steps))),
                grouped(std::ssize(m_steps)));
}

std::string Execution::describeInside(int index) const {
    const Step& step = m_steps[index];
    const Model& model = m_trace->version->model;
    const std::string name = nameOf(step.node);
    const int end = std::min(step.end, static_cast<int>(m_steps.size()));
    if (end == index + 1) {
        const std::vector<GraphId> inner = innerGraphsOf(model, model.node(step.node));
        const bool isSeen = !inner.empty() && m_trace->watched.contains(inner.front());
        return name + (inner.empty() ? " runs"
                       : isSeen      ? " has no node to run inside"
                                     : " runs, and its inside cannot be seen");
    }
    const Level& last = m_steps[end - 1].place[step.place.size()];
    if (last.isCall)
        return text("{} calls {}", name, titleOf(model, last.graph));
    if (last.iteration >= 0)
        return text("{} starts, and will run its body {}", name, counted(last.iteration + 1, "time"));
    return text("{} takes its {}, and skips the other", name, titleOf(model, last.graph));
}

std::string Execution::captionAt(int frame) const {
    if (const Step* step = stepAt(frame))
        return describeInside(frame - 1) + (step->place.empty() ? "." : ", in " + whereIs(*step) + ".");
    if (frame == 0)
        return "Nothing has run. The data will decide which branches run, and how often each loop does.";
    return m_trace->failure
               ? m_trace->failure->what()
               : text("The run is over: {} made {}.", countOf(m_stepsOf, "node"), countOf(m_steps, "step"));
}

std::optional<Badge> Execution::badgeOf(int frame, NodeId node) const {
    using enum Walkthrough::State;
    const auto found = m_stepsOf.find(node);
    const Model& model = m_trace->version->model;
    if (found == m_stepsOf.end())
        return !model.find(node) || model.dialect->isConstant(model.node(node))
                   ? std::nullopt
                   : std::optional(Badge{Waiting, frame == frameCount() - 1 ? "never ran" : ""});
    const auto times = std::ranges::lower_bound(found->second, frame) - found->second.begin();
    if (times == 0)
        return Badge{};
    const int index = found->second[times - 1];
    const Step& last = m_steps[index];
    const Step* now = stepAt(frame);
    if (now && frame - 1 < last.end) {
        const bool iterates = now->place.size() > last.place.size() && now->place[last.place.size()].iteration >= 0;
        return Badge{Running, iterates ? text("iteration {}", now->place[last.place.size()].iteration + 1) : "running"};
    }
    // What ran in an earlier iteration, or in another call, has yet to run in this one.
    if (now) {
        const auto [own, present] = std::ranges::mismatch(last.place, now->place);
        const bool isSameSite = own != last.place.end() && present != now->place.end() && own->node == present->node;
        const auto isOtherCall = [&](const Level& level) {
            return level.isCall && !upTo(now->place, level.graph).empty();
        };
        if (isSameSite || std::any_of(own, last.place.end(), isOtherCall))
            return Badge{Waiting, text("ran {}×", times)};
    }
    return Badge{Done, times > 1 ? text("✓ {}×", times) : "✓"};
}

} // namespace netwright
