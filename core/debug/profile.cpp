#include "core/debug/profile.h"

#include "core/edits/catalogue.h"
#include "core/files/scratch_folder.h"
#include "core/runtime/trace.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// The runtime would expand calls under names of its own, from which the call cannot be told.
VersionPtr withCallsExpanded(const VersionPtr& version, const std::stop_token& stop) try {
    return version->model.functions.empty() ? version : applyStep(version, {"inline"}, stop);
} catch (const Refusal&) {
    return version;
}

/// For each node that came from expanding a call, that call.
std::unordered_map<NodeId, NodeId> callsBehind(const Model& model, const Model& expanded) {
    std::unordered_map<NodeId, NodeId> calls;
    for (const NodeId call : model.graph(model.root).nodes) {
        std::vector<ValueId> pending = expanded.find(call) ? std::vector<ValueId>() : model.node(call).outputs;
        while (!pending.empty()) {
            const Value* value = expanded.find(pending.back());
            pending.pop_back();
            if (value && value->producer && !model.find(value->producer) && calls.emplace(value->producer, call).second)
                pending.append_range(readsOf(expanded, value->producer));
        }
    }
    return calls;
}

/// The optimiser names a node in a blocked layout after the value that it yields.
std::unordered_map<std::string, NodeId> blockedNames(const Model& model) {
    std::unordered_map<std::string, NodeId> names;
    for (const NodeId node : model.graph(model.root).nodes)
        if (const std::vector<ValueId>& outputs = model.node(node).outputs; !outputs.empty() && outputs.front())
            names.emplace(model.value(outputs.front()).name + "_nchwc", node);
    return names;
}

RunAnswer timeRuns(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs) try {
    const std::vector<ValueId> results = resultsOfRun(model, outputs);
    ScratchFolder scratch;
    return runPart(runtime, model, nodesToRun(model, feed, outputs), feed, results,
                   {.outputs = std::vector<RunRequest::Output>(results.size(), {.needed = false}),
                    .profileFolder = scratch.path().string()});
} catch (const RunFailure& failure) {
    diagnose(runtime, model, feed, outputs, failure);
}

} // namespace

double Profile::of(std::span<const NodeId> nodes) const {
    double sum = 0;
    for (const NodeId node : nodes)
        sum += microseconds.at(node.index);
    return sum;
}

Profile profileModel(const Runtime& runtime, const VersionPtr& version, const Feed& feed,
                     std::span<const ValueId> outputs) {
    const Model& model = version->model;
    const VersionPtr expanded = withCallsExpanded(version, runtime.stop);
    const RunAnswer answer = timeRuns(runtime, expanded->model, feed, outputs);
    const auto calls = callsBehind(model, expanded->model);
    const auto blocked = runtime.optimize ? blockedNames(expanded->model) : std::unordered_map<std::string, NodeId>();

    Profile profile{version, std::vector<double>(model.nodeCapacity()), {}, {}, 0, answer.timedRuns};
    std::vector<bool> listed(model.nodeCapacity());
    for (const auto& [name, op, microseconds] : answer.timings) {
        const NodeId ran = blocked.contains(name) ? blocked.at(name) : nodeMarkedIn(name);
        const NodeId node = calls.contains(ran) ? calls.at(ran) : ran;
        // What lies in a body is counted in the node around it already.
        const bool inBody = expanded->model.find(ran) && expanded->model.node(ran).graph != model.root;
        profile.total += inBody ? 0 : microseconds;
        if (model.find(node))
            profile.microseconds[node.index] += microseconds;
        else if (!inBody)
            profile.added[op] += microseconds;
        if (model.find(node) && !inBody && !listed[node.index]) {
            listed[node.index] = true;
            profile.order.push_back(node);
        }
    }
    return profile;
}

std::string humanTime(double microseconds) {
    return microseconds < 999.5     ? text("{:.3g} µs", microseconds)
           : microseconds < 999'500 ? text("{:.3g} ms", microseconds / 1e3)
                                    : text("{:.2f} s", microseconds / 1e6);
}

std::string describe(const Profile& profile) {
    const double added = std::ranges::fold_left(profile.added | std::views::values, 0.0, std::plus());
    return text("The nodes take {}, as the mean of {}.{}", humanTime(profile.total), counted(profile.runs, "run"),
                added == 0 ? ""
                           : text(" Of that, {} is in nodes that the runtime made: {}.", humanTime(added),
                                  listed(profile.added | std::views::keys | std::ranges::to<std::vector>(), 4)));
}

} // namespace netwright
