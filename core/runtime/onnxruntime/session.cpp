#include "core/runtime/onnxruntime/session.h"

#include "core/base/text.h"

#include <nlohmann/json.hpp>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>
#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

#include "core/base/error.h"
#include <algorithm>
#include <chrono>
#include <fstream>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace netwright {
namespace {

const Ort::Env& environment() {
    static const Ort::Env shared(ORT_LOGGING_LEVEL_FATAL);
    return shared;
}

/// The runtime numbers the types as ONNX does, but has no float8e8m0 before the 2-bit ones.
constexpr int lastSharedType = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1;
static_assert(ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2 == lastSharedType + 1);

ONNXTensorElementDataType runtimeTypeOf(ElementType element) {
    const int number = std::to_underlying(element);
    if (number == lastSharedType + 1)
        refuse("{} inputs are not supported.", nameOf(element));
    return static_cast<ONNXTensorElementDataType>(number > lastSharedType ? number - 1 : number);
}

ElementType elementTypeOf(int runtimeType) {
    return static_cast<ElementType>(runtimeType > lastSharedType ? runtimeType + 1 : runtimeType);
}

Ort::Value toRuntime(const Datum& datum) {
    if (const Tensor* tensor = datum.tensor.get()) {
        Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor->sizes.data(),
                                                    tensor->sizes.size(), runtimeTypeOf(tensor->element));
        for (const auto& [at, string] : std::views::enumerate(tensor->strings))
            std::ranges::copy(string, value.GetResizedStringTensorElementBuffer(at, string.size()));
        if (tensor->data.size() > 0)
            tensor->data.stream([into = static_cast<char*>(value.GetTensorMutableRawData())](
                                    std::string_view block) mutable { into = std::ranges::copy(block, into).out; });
        return value;
    }
    const std::vector<Ort::Value> items(std::from_range, datum.items | std::views::transform(toRuntime));
    return datum.kind == Type::Kind::Map ? Ort::Value::CreateMap(items[0], items[1])
                                         : Ort::Value::CreateSequence(items);
}

/// Without its data.
Tensor outlineOf(const Ort::Value& value) {
    const auto info = value.GetTensorTypeAndShapeInfo();
    return {elementTypeOf(info.GetElementType()), info.GetShape()};
}

std::string_view bytesOf(const Ort::Value& value) {
    return {static_cast<const char*>(value.GetTensorRawData()), value.GetTensorSizeInBytes()};
}

Datum fromRuntime(const Ort::Value& value) {
    if (!value.HasValue())
        return {};
    if (value.IsTensor()) {
        Tensor tensor = outlineOf(value);
        if (tensor.element != ElementType::String)
            tensor.data = Blob(std::string(bytesOf(value)));
        for (std::int64_t at = 0; tensor.element == ElementType::String && at < tensor.elementCount(); ++at)
            tensor.strings.push_back(value.GetStringTensorElement(at));
        return Datum::of(std::make_shared<const Tensor>(std::move(tensor)));
    }
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &kind));
    Datum datum{kind == ONNX_TYPE_MAP ? Type::Kind::Map : Type::Kind::Sequence};
    for (std::size_t at = 0; at < value.GetCount(); ++at)
        datum.items.push_back(fromRuntime(value.GetValue(static_cast<int>(at), Ort::AllocatorWithDefaultOptions())));
    return datum;
}

RunAnswer::Output report(const Ort::Value& value, const RunRequest& request, bool needed, std::int64_t& spare) {
    if (!value.HasValue() || !value.IsTensor() || outlineOf(value).element == ElementType::String) {
        const Datum datum = fromRuntime(value);
        return {summaryOf(datum), needed ? std::optional(datum) : std::nullopt};
    }
    const Tensor outline = outlineOf(value);
    RunAnswer::Output output{{outline.type()}};
    if (request.summarize)
        output.summary.add(outline.element, bytesOf(value), outline.elementCount());
    if (const auto size = std::ssize(bytesOf(value)); needed || size <= std::min(request.largestSpare, spare)) {
        spare -= size;
        output.datum = fromRuntime(value);
    }
    return output;
}

Ort::SessionOptions optionsFor(const RunRequest& request) {
    // Planning which buffers to reuse takes time that grows with the square of the nodes. The C API has no switch for
    // it, but parallel mode does without, and on one CPU stream still runs a node at a time.
    constexpr std::size_t largestModelWithReuse = 1 << 17;
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(request.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
    options.AddConfigEntry(kOrtSessionOptionsModelExternalInitializersFileFolderPath, request.folder.c_str());
    if (request.model.size() > largestModelWithReuse)
        options.SetExecutionMode(ORT_PARALLEL)
            .SetInterOpNumThreads(2)
            .AddConfigEntry(kOrtSessionOptionsConfigAllowInterOpSpinning, "0");
    if (!request.profileFolder.empty())
        options.EnableProfiling((Path(request.profileFolder) / "profile").c_str());
    else
        options.DisableCpuMemArena();
    return options;
}

/// The first run pays for allocations and cold caches, so it only counts if there are no timed ones.
void readTimings(const Path& file, RunAnswer& answer) {
    constexpr std::string_view suffix = "_kernel_time";
    std::unordered_map<std::string, std::size_t> places;
    int runsOver = 0;
    const auto take = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
        if (depth != 1 || event != nlohmann::json::parse_event_t::object_end)
            return true;
        const std::string name = parsed.value("name", "");
        runsOver += name == "model_run" ? 1 : 0;
        if ((runsOver > 0 || answer.timedRuns == 0) && name.ends_with(suffix)) {
            const auto [place, isNew] = places.emplace(name, places.size());
            if (isNew)
                answer.timings.push_back({name.substr(0, name.size() - suffix.size()), parsed["args"]["op_name"]});
            answer.timings[place->second].microseconds += parsed["dur"].get<double>() / std::max(answer.timedRuns, 1);
        }
        return false;
    };
    std::ignore = nlohmann::json::parse(std::ifstream(file), take);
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
    if (!request.profileFolder.empty() && !request.onlyListsNodes) {
        constexpr int mostRuns = 10;
        const auto enough = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
        do
            runOnce();
        while (++answer.timedRuns < mostRuns && std::chrono::steady_clock::now() < enough);
    }
    return answer;
} catch (const std::exception& error) {
    RunAnswer failure = failureOf(error);
    failure.hasLoaded = true;
    return failure;
}

} // namespace

void prepareOnnxRuntime() {
    environment();
}

void answerWithOnnxRuntime(const RunRequest& request, const std::function<void(const RunAnswer&)>& reply) {
    Ort::Session session(nullptr);
    RunAnswer answer;
    try {
        session = Ort::Session(environment(), request.model.data(), request.model.size(), optionsFor(request));
        answer = run(session, request, request.inputs);
        for (const RunRequest::Inputs& inputs : request.furtherInputs)
            answer.further.push_back(run(session, request, inputs));
        if (!request.profileFolder.empty())
            readTimings(session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get(), answer);
    } catch (const std::exception& error) {
        answer = failureOf(error);
    }
    reply(answer);
}

} // namespace netwright
