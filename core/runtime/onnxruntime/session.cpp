#include "core/runtime/onnxruntime/session.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/runtime/inside/comparer.h"
#include "core/runtime/inside/recorder.h"
#include "core/runtime/onnxruntime/probe_operators.h"
#include "core/runtime/onnxruntime/timings.h"
#include "core/runtime/onnxruntime/values.h"

#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

using SessionPtr = std::shared_ptr<Ort::Session>;

const Ort::Env& environment() {
    static const Ort::Env shared(ORT_LOGGING_LEVEL_FATAL);
    return shared;
}

RunAnswer::Output report(const Ort::Value& value, const RunRequest& request, bool needed, std::int64_t& spare) {
    if (!value.HasValue() || !value.IsTensor() || outlineOf(value.GetConst()).element == ElementType::String) {
        const Datum datum = fromRuntime(value);
        return {summaryOf(datum), needed ? std::optional(datum) : std::nullopt};
    }
    const Tensor outline = outlineOf(value.GetConst());
    RunAnswer::Output output{{outline.type()}};
    if (request.summarize)
        output.summary.add(outline.element, bytesOf(value.GetConst()), outline.elementCount());
    if (const auto size = std::ssize(bytesOf(value.GetConst()));
        needed || size <= std::min(request.largestSpare, spare)) {
        spare -= size;
        output.datum = fromRuntime(value);
    }
    return output;
}

/// Whole runs keep the cores busier than the operators of one run do, but only if there are enough of them.
bool runsAtOnce(const RunRequest& request) {
    const std::size_t cores = std::thread::hardware_concurrency();
    return cores > 1 && std::cmp_greater_equal(request.mostAtOnce, cores) && request.furtherInputs.size() + 1 >= cores;
}

Ort::SessionOptions optionsFor(const RunRequest& request) {
    // Planning which buffers to reuse takes time that grows with the square of the nodes. The C API has no switch for
    // it, but parallel mode does without, and on one CPU stream still runs a node at a time. It costs a core, which
    // spins while it waits.
    constexpr std::int64_t mostNodesWithReuse = 1500;
    Ort::SessionOptions options;
    // The idle threads of a session that is kept would take the processor from the next.
    if (request.keepsLoaded)
        options.AddConfigEntry(kOrtSessionOptionsConfigForceSpinningStop, "1");
    if (runsAtOnce(request))
        options.SetIntraOpNumThreads(1);
    options.SetGraphOptimizationLevel(request.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
    options.AddConfigEntry(kOrtSessionOptionsModelExternalInitializersFileFolderPath, request.folder.c_str());
    if (request.nodeCount > mostNodesWithReuse)
        options.SetExecutionMode(ORT_PARALLEL)
            .SetInterOpNumThreads(2)
            .AddConfigEntry(kOrtSessionOptionsConfigAllowInterOpSpinning, "0");
    if (!request.profileFolder.empty())
        options.EnableProfiling((Path(request.profileFolder) / "profile").c_str());
    else
        options.DisableCpuMemArena();
    for (const std::string& library : request.libraries)
        options.RegisterCustomOpsLibrary(library.c_str());
    if (request.watch)
        addProbeOperators(options);
    return options;
}

SessionPtr sessionFor(const RunRequest& request) {
    const auto load = [&] {
        return std::make_shared<Ort::Session>(environment(), request.model.data(), request.model.size(),
                                              optionsFor(request));
    };
    if (!request.keepsLoaded)
        return load();
    constexpr std::size_t mostKept = 128;
    static std::map<std::tuple<std::uint64_t, bool, bool>, SessionPtr> kept;
    if (kept.size() > mostKept)
        kept.clear();
    SessionPtr& session = kept[{hashOf(request.model), request.optimize, request.watch.has_value()}];
    return session ? session : session = load();
}

RunAnswer failureOf(const std::exception& error) {
    // ONNX Runtime has a code for this, but gives it only for a missing kernel.
    constexpr std::array signs{
        "not a registered function", "under development", "unsupported",      "not supported",
        "not implemented",           "only support",      "is supported",     "are supported",
        "does not support",          "not yet supported", "no op registered", "kernel not found"};
    const auto* own = dynamic_cast<const Ort::Exception*>(&error);
    const std::string message = lowercase(error.what());
    return {.error = error.what(),
            .isUnsupported = (own && own->GetOrtErrorCode() == ORT_NOT_IMPLEMENTED) ||
                             std::ranges::any_of(signs, [&](const char* sign) { return message.contains(sign); })};
}

RunAnswer run(Ort::Session& session, const RunRequest& request, const RunRequest::Inputs& given) try {
    std::vector<const char*> inputNames;
    std::vector<Ort::Value> inputs;
    for (const auto& [name, datum] : given)
        if (datum.kind != Type::Kind::Optional) {
            inputNames.push_back(name.c_str());
            inputs.push_back(toRuntime(datum));
        }
    std::vector<const char*> outputNames;
    for (const RunRequest::Output& output : request.outputs)
        outputNames.push_back(output.name.c_str());
    const auto runOnce = [&] {
        return session.Run(Ort::RunOptions(), inputNames.data(), inputs.data(), inputs.size(), outputNames.data(),
                           outputNames.size());
    };

    RunAnswer answer;
    std::vector<Ort::Value> outputs = runOnce();
    std::int64_t spare = request.spareBytes;
    for (auto&& [value, output] : std::views::zip(outputs, request.outputs))
        answer.outputs.push_back(report(std::exchange(value, Ort::Value(nullptr)), request, output.needed, spare));
    if (request.mostTimedRuns > 0) {
        using Clock = std::chrono::steady_clock;
        const auto start = Clock::now();
        do
            runOnce();
        while (++answer.timedRuns < request.mostTimedRuns && Clock::now() - start < std::chrono::milliseconds(300));
        answer.microsecondsOfRun =
            std::chrono::duration<double, std::micro>(Clock::now() - start).count() / answer.timedRuns;
    }
    return answer;
} catch (const std::exception& error) {
    RunAnswer failure = failureOf(error);
    failure.hasLoaded = true;
    return failure;
}

RunAnswer runRecorded(Ort::Session& session, const RunRequest& request, const RunRequest::Inputs& given) {
    if (!request.watch)
        return run(session, request, given);
    InnerRecorder recorder(*request.watch);
    const Observing observing(recorder);
    RunAnswer answer = run(session, request, given);
    answer.inside = recorder.finish();
    return answer;
}

RunAnswer runAllAtOnce(Ort::Session& session, const RunRequest& request) {
    std::vector<RunAnswer> answers(request.furtherInputs.size() + 1);
    std::atomic<std::size_t> next = 0;
    const auto serve = [&] {
        for (std::size_t index = next++; index < answers.size(); index = next++)
            answers[index] = run(session, request, index == 0 ? request.inputs : request.furtherInputs[index - 1]);
    };
    std::vector<std::future<void>> threads;
    while (threads.size() < std::thread::hardware_concurrency())
        threads.push_back(std::async(std::launch::async, serve));
    for (std::future<void>& thread : threads)
        thread.get();
    RunAnswer first = std::move(answers.front());
    first.further.assign_range(answers | std::views::drop(1) | std::views::as_rvalue);
    return first;
}

RunAnswer runAgainstReference(Ort::Session& session, const RunRequest& request, const Watch& watch) {
    const RunRequest& reference = request.reference.front();
    const SessionPtr referenceSession = sessionFor(reference);
    Comparer comparer(watch);
    const Observing observing(comparer);
    const auto compare = [&](const RunRequest::Inputs& referenceInputs, const RunRequest::Inputs& inputs) {
        comparer.begin(Comparer::Pass::Reference);
        RunAnswer first = run(*referenceSession, reference, referenceInputs);
        comparer.begin(Comparer::Pass::InContext);
        RunAnswer second = run(session, request, inputs);
        second.reference.push_back(std::move(first));
        if (watch.isolates && second.error.empty()) {
            comparer.begin(Comparer::Pass::Isolated);
            second.error = run(session, request, inputs).error;
        }
        return second;
    };
    RunAnswer answer = compare(reference.inputs, request.inputs);
    for (const auto& [referenceInputs, inputs] : std::views::zip(reference.furtherInputs, request.furtherInputs))
        answer.further.push_back(compare(referenceInputs, inputs));
    answer.inside.gaps = comparer.finish();
    return answer;
}

} // namespace

void prepareOnnxRuntime() {
    environment();
}

void answerWithOnnxRuntime(const RunRequest& request, const std::function<void(const RunAnswer&)>& reply) {
    SessionPtr session;
    RunAnswer answer;
    try {
        session = sessionFor(request);
        if (request.watch && !request.reference.empty()) {
            answer = runAgainstReference(*session, request, *request.watch);
        } else if (runsAtOnce(request)) {
            answer = runAllAtOnce(*session, request);
        } else {
            answer = runRecorded(*session, request, request.inputs);
            for (const RunRequest::Inputs& inputs : request.furtherInputs)
                answer.further.push_back(runRecorded(*session, request, inputs));
        }
        if (!request.profileFolder.empty())
            readTimings(session->EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get(), answer);
    } catch (const std::exception& error) {
        answer = failureOf(error);
    }
    reply(answer);
}

} // namespace netwright
