// Running one version, and comparing two.

#include "core/analysis/query/cost.h"
#include "core/debug/blame.h"
#include "core/debug/findings.h"
#include "core/runtime/comparison.h"
#include "core/runtime/sample_inputs.h"
#include "python/engine/engine.h"

namespace netwright::python {
namespace {

using namespace nb::literals;

void makeSettings(RunSettings* settings, NamedData given, bool generatesRest, const SizeValues& sizes,
                  std::uint64_t seed, bool asDeclared, std::vector<std::string> libraries, double seconds) {
    constexpr double mostSeconds = 1e9;
    new (settings)
        RunSettings{.inputs = {.given = std::move(given), .generatesRest = generatesRest, .sizes = sizes, .seed = seed},
                    .options = {.seed = seed,
                                .asDeclared = asDeclared,
                                .libraries = std::move(libraries),
                                .timeLimit = std::chrono::milliseconds(
                                    static_cast<std::int64_t>(std::clamp(seconds, 0.0, mostSeconds) * 1e3))}};
}

Feed feedFor(const Model& model, const InputPlan& plan) {
    const SampleInputs samples(model, {});
    const std::vector<std::string> names(std::from_range, samples.openSizes() | std::views::keys);
    checkDimensions(plan.sizes, names);
    return makeFeed(model, plan);
}

/// Values inside a subgraph or a function are only seen by a trace.
Feed resultsOfTraceOrRun(const Runtime& runtime, const VersionPtr& version, const Feed& feed,
                         const std::vector<ValueId>& outputs) {
    const Model& model = version->model;
    if (std::ranges::all_of(outputs, [&](ValueId value) { return model.value(value).graph == model.root; }))
        return runModel(runtime, model, feed, outputs);
    const Trace trace = traceModel(runtime, version, feed);
    if (trace.failure)
        throw RunFailure(*trace.failure);
    Feed results;
    for (const ValueId value : outputs)
        results.emplace(value, fetch(runtime, trace, value));
    return results;
}

std::vector<std::pair<ValueId, Datum>> runVersion(Job& job, const Snapshot& snapshot, const RunSettings& settings,
                                                  const std::vector<ValueId>& outputs) {
    RunWorker worker = job.makeWorker(settings.options);
    worker.warmUp();
    std::vector<std::pair<ValueId, Datum>> results;
    for (auto& [value, datum] :
         resultsOfTraceOrRun(worker.runtime(), snapshot.version(), feedFor(snapshot.model(), settings.inputs), outputs))
        results.emplace_back(value, inMemory(std::move(datum)));
    return results;
}

Json findNonFinite(Job& job, const Snapshot& snapshot, const RunSettings& settings) {
    const RunWorker worker = job.makeWorker(settings.options);
    const Trace trace = traceModel(worker.runtime(), snapshot.version(), feedFor(snapshot.model(), settings.inputs));
    const NonFiniteReport report = reportNonFinite(trace, job.stop());
    const Spot& spot = report.culprit ? report.culprit : report.firstNonFinite;
    // None would say that all is finite.
    if (!spot && trace.failure)
        throw RunFailure(*trace.failure);
    if (!spot && report.source)
        throw Refusal(describe(report, trace));
    if (!spot)
        return nullptr;
    const When when = whenOf(spot.place);
    return {{"node", jsonOf(spot.node)},
            {"value", jsonOf(spot.value)},
            {"iterations", when.iterations},
            {"calls", jsonOf(when.calls)},
            {"explanation", describe(report, trace)}};
}

Json jsonOfDiff(const Diff& diff) {
    Json changed = Json::array();
    for (const auto& [node, reasons] : diff.changed)
        changed.push_back({{"node", jsonOf(node)}, {"reasons", reasons}});
    return {{"added", jsonOf(diff.added)},
            {"removed", jsonOf(diff.removed)},
            {"changed", std::move(changed)},
            {"notes", diff.notes},
            {"summary", describe(diff)}};
}

Json diffVersions(Job& job, const Snapshot& first, const Snapshot& second, const RunSettings* settings,
                  double tolerance) {
    const Diff diff = diffModels(first.model(), second.model(), job.stop());
    Json json = jsonOfDiff(diff);
    json["first_divergence"] = nullptr;
    if (!settings)
        return json;
    const RunWorker worker = job.makeWorker(settings->options);
    const Comparison comparison =
        compareRuns(worker.runtime(), first.version(), second.version(), diff.values, settings->inputs, {}, tolerance);
    if (const ValueError* found = firstDivergence(comparison.errors, tolerance))
        json["first_divergence"] = jsonOf(found->value);
    json["summary"] = describe(diff) + " " + describeDivergence(first.model(), comparison.errors, tolerance);
    return json;
}

Json blameVersions(Job& job, const Snapshot& first, const Snapshot& second, const std::string& samples) {
    const RunWorker worker = job.makeWorker();
    const Blame blame =
        blameLayers(worker.runtime(), *first.version(), *second.version(),
                    diffModels(first.model(), second.model(), job.stop()).values,
                    SampleSet(first.model(), samples, {.generatesRest = false}, worker.runtime().samples->images));
    Json json{{"outputs", Json::array()}, {"layers", Json::array()}, {"summary", describe(blame, first.model())}};
    for (const Blame::Output& output : blame.outputs)
        json["outputs"].push_back({{"value", jsonOf(output.value)}, {"sqnr", output.sqnr}});
    for (const Blame::Layer& layer : blame.worstFirst())
        json["layers"].push_back({{"node", jsonOf(layer.node)}, {"own_sqnr", layer.ownSqnr}});
    return json;
}

} // namespace

void bindRunning(nb::module_& engine) {
    nb::class_<RunSettings>(engine, "RunSettings")
        .def("__init__", makeSettings, "given"_a, "generates_rest"_a, "sizes"_a, "seed"_a, "as_declared"_a,
             "libraries"_a, "seconds"_a);
    engine.def("run", runVersion, WithoutGil());
    engine.def("first_nonfinite", findNonFinite, WithoutGil());
    engine.def("diff", diffVersions, "job"_a, "first"_a, "second"_a, "settings"_a.none(), "tolerance"_a, WithoutGil());
    engine.def("blame", blameVersions, WithoutGil());
}

} // namespace netwright::python
