#include "core/runtime/inside/twin_run.h"

#include <ranges>
#include <unordered_set>

namespace netwright {

TwinRun::TwinRun(const Runtime& runtime, const Version& first, const Version& second, const DeepPairs& pairs,
                 const std::unordered_map<ValueId, ValueId>& counterparts, Watch watch)
    : m_runtime(runtime), m_watch(std::move(watch)) {
    m_watch.mostBytes = runtime.budget;
    const std::unordered_set<ValueId> compared(std::from_range, counterparts | std::views::values);
    const auto asFirstKnowsIt = [&](Level site) {
        // A site with no partner keeps a number that none of the first model's has.
        const NodeId partner = pairs.holders.firstOf(site.node);
        site.node = partner ? partner : NodeId{NodeId::none - site.node.index};
        site.graph = pairs.graphs.firstOf(site.graph);
        return site;
    };
    m_first.name = "first";
    m_first.probed = withProbes(first, {[&](ValueId value) { return compared.contains(value) ? value : ValueId{}; }});
    m_second.name = "second";
    m_second.probed = withProbes(
        second, {[&](ValueId value) { return counterparts.contains(value) ? counterparts.at(value) : ValueId{}; },
                 asFirstKnowsIt});
}

RunRequest& TwinRun::requestFor(Twin& twin, std::vector<Feed> feeds) {
    for (Feed& feed : feeds)
        feed.insert_range(twin.probed.feed);
    if (twin.part)
        return twin.part->requestFor(feeds);
    const Model& model = twin.probed.model;
    twin.outputs = resultsOfRun(model, {});
    const RunRequest request{
        .outputs = std::vector<RunRequest::Output>(twin.outputs.size()), .keepsLoaded = true, .watch = m_watch};
    return twin.part
        .emplace(m_runtime, model, nodesToRun(model, feeds.front(), {}), feeds.front(), twin.outputs, request)
        .requestFor(feeds);
}

Feed TwinRun::outputsOf(const Twin& twin, RunAnswer& answer) {
    auto outputs = outputsIn(answer, twin.probed.model, twin.outputs);
    if (outputs)
        return std::move(*outputs);
    const NodeId node = outputs.error().inner ? outputs.error().inner : outputs.error().node;
    const bool isOwn = node && !isProbe(twin.probed.model.node(node));
    throw RunFailure(text("In the {} model: {}{}", twin.name,
                          isOwn ? mentionAt(node, {}, twin.probed.model) + " failed. " : "", outputs.error().what()),
                     {}, outputs.error().cause);
}

std::vector<TwinRun::Both> TwinRun::run(std::span<const Both> feeds) {
    RunRequest& request = requestFor(m_second, {std::from_range, feeds | std::views::values});
    request.reference = {requestFor(m_first, {std::from_range, feeds | std::views::keys})};
    RunAnswer answer = decodeAnswer(m_runtime.worker(encodeMessage(request), m_runtime.stop));
    if (answer.reference.empty())
        throw RunFailure(
            text("One of the models cannot be loaded. {}", failureIn(answer, m_second.probed.model).what()));
    std::vector<Both> results;
    for (std::size_t sample = 0; sample < feeds.size(); ++sample) {
        RunAnswer& own = sample == 0 ? answer : answer.further.at(sample - 1);
        Feed ofFirst = outputsOf(m_first, own.reference.at(0));
        results.emplace_back(std::move(ofFirst), outputsOf(m_second, own));
    }
    for (Gap& gap : answer.inside.gaps) {
        const auto [position, isNew] = m_positions.try_emplace(gap.value, m_gaps.size());
        if (isNew) {
            m_gaps.push_back(std::move(gap));
            continue;
        }
        Gap& sum = m_gaps[position->second];
        sum.inContext.add(gap.inContext);
        sum.isolated.add(gap.isolated);
        sum.worst = worseOf(sum.worst, gap.worst);
    }
    return results;
}

} // namespace netwright
