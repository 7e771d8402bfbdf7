#include "core/debug/reduction.h"

#include "core/debug/reproducer.h"
#include "core/runtime/inputs.h"

#include <ranges>

namespace netwright {
namespace {

class Reducer {
public:
    Reducer(const Excerpts& excerpts, const std::function<bool(const Excerpt&)>& stillFails)
        : m_excerpts(excerpts), m_stillFails(stillFails) {}

    /// Keeps them if it does.
    bool failsOn(std::vector<NodeId> nodes) {
        if (nodes.empty() || !m_tried.insert(nodes).second)
            return false;
        std::optional<Excerpt> excerpt;
        try {
            excerpt = m_excerpts.of(nodes);
        } catch (const Refusal&) {
            if (best.nodes.empty())
                throw;
            return false;
        }
        ++best.tries;
        if (!m_stillFails(*excerpt))
            return false;
        best = {std::move(nodes), std::move(*excerpt), best.tries};
        return true;
    }

    /// Tries each of some stretches alone, and then all but each. Returns how many stretches to try next, or 0.
    std::size_t shrink(std::size_t count) {
        const std::vector<NodeId> nodes = best.nodes;
        const auto startOf = [&](std::size_t stretch) {
            return nodes.begin() + static_cast<std::ptrdiff_t>(stretch * nodes.size() / count);
        };
        for (std::size_t stretch = 0; stretch < count; ++stretch)
            if (failsOn({startOf(stretch), startOf(stretch + 1)}))
                return 2;
        // From the end, since what comes after a fault is the likeliest to go.
        for (std::size_t stretch = count; stretch-- > 0;) {
            std::vector<NodeId> rest(nodes.begin(), startOf(stretch));
            rest.insert(rest.end(), startOf(stretch + 1), nodes.end());
            if (failsOn(std::move(rest)))
                return std::max<std::size_t>(count - 1, 2);
        }
        return count < nodes.size() ? 2 * count : 0;
    }

    Reduction best;

private:
    const Excerpts& m_excerpts;
    const std::function<bool(const Excerpt&)>& m_stillFails;
    std::set<std::vector<NodeId>> m_tried;
};

bool failsToRun(const Runtime& runtime, const Excerpts& excerpts, const Excerpt& excerpt) {
    if (!excerpts.hasDataFor(excerpt))
        return false;
    const Feed feed = makeFeed(excerpt.model, {excerpts.dataFor(excerpt), false});
    return traceModel(runtime, makeVersion(excerpt.model, runtime.stop), feed, {}, {.isThorough = false})
        .failure.has_value();
}

/// Nothing if the node runs alone, or reads what cannot be looked at inside a body.
std::optional<Excerpt> failingAlone(const Runtime& runtime, const Excerpts& excerpts, NodeId node) try {
    Excerpt excerpt = excerpts.of({&node, 1});
    return failsToRun(runtime, excerpts, excerpt) ? std::optional(std::move(excerpt)) : std::nullopt;
} catch (const Refusal&) {
    return {};
}

} // namespace

Reduction reduce(const Excerpts& excerpts, std::span<const NodeId> nodes,
                 const std::function<bool(const Excerpt&)>& stillFails,
                 const std::function<void(const Reduction&)>& shrunk) {
    Reducer reducer(excerpts, stillFails);
    if (!reducer.failsOn({std::from_range, nodes}))
        refuse("It does not fail in that way on a copy of all the model's nodes, so the cause lies elsewhere: in the "
               "file's name, its metadata, or a weight or an input that nothing reads.");
    for (std::size_t count = 2; count > 0 && reducer.best.nodes.size() > 1;) {
        const std::size_t before = reducer.best.nodes.size();
        count = reducer.shrink(std::min(count, before));
        if (shrunk && reducer.best.nodes.size() < before)
            shrunk(reducer.best);
    }
    return std::move(reducer.best);
}

std::vector<FilePlan> planReducedFailure(const Runtime& runtime, const Trace& trace, const Path& target) {
    if (!trace.failure || !trace.failure->node)
        refuse("No node is known to make the run fail.");
    if (const NodeId inner = trace.failure->inner; inner && !trace.failure->place->empty()) {
        const Excerpts inside(runtime, trace, *trace.failure->place);
        if (const std::optional<Excerpt> alone = failingAlone(runtime, inside, inner))
            return planReproducer(alone->model, inside.dataFor(*alone), target, runtime.stop);
    }
    const Excerpts excerpts(runtime, trace);
    const auto last = std::ranges::find(trace.nodes, trace.failure->node);
    const std::span<const NodeId> nodes(trace.nodes.begin(), last == trace.nodes.end() ? last : last + 1);
    // With its real inputs, the node nearly always fails alone.
    Excerpt excerpt = excerpts.of(nodes.last(1));
    if (!failsToRun(runtime, excerpts, excerpt))
        excerpt =
            reduce(excerpts, nodes, [&](const Excerpt& part) { return failsToRun(runtime, excerpts, part); }).excerpt;
    return planReproducer(excerpt.model, excerpts.dataFor(excerpt), target, runtime.stop);
}

} // namespace netwright
