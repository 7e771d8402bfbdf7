#include "app/running.h"

#include "app/sizes.h"
#include "core/base/numbers.h"
#include "core/runtime/sample_set.h"
#include "ui/debug/images.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

template <class Choice, std::size_t Count>
Choice choiceOf(const Invocation& given, const std::string& flag, const std::array<const char*, Count>& names) {
    const auto found = std::ranges::find(names, given.has(flag) ? lowercase(given.one(flag)) : names.front());
    if (found == names.end())
        refuse("{} is one of {}, not '{}'.", flag, listed(std::vector<std::string>(names.begin(), names.end())),
               given.one(flag));
    return static_cast<Choice>(found - names.begin());
}

std::optional<std::uint64_t> seedOf(const Invocation& given) {
    const std::optional<std::uint64_t> seed = parseNumber<std::uint64_t>(given.one("--seed"));
    if (given.has("--seed") && !seed)
        refuse("--seed must be a whole number of zero or more, not '{}'.", given.one("--seed"));
    return seed;
}

PictureOptions pictureOptionsFor(const Invocation& given) {
    return {choiceOf<PictureOptions::Layout>(given, "--layout", layoutNames),
            choiceOf<PictureOptions::Scaling>(given, "--normalize", scalingNames),
            given.has("--bgr"),
            choiceOf<PictureOptions::Fit>(given, "--fit", fitNames),
            parseChannelNumbers(given.one("--mean"), "--mean"),
            parseChannelNumbers(given.one("--std"), "--std")};
}

} // namespace

std::vector<Option> inputOptions(const std::string& usualSeconds) {
    using enum Option::Takes;
    return {{"--inputs", "Arrays by name or position: .npz, .npy, an ONNX .pb, a folder of those, or an image",
             Repeated, "FILE"},
            {"--input", "One input: a file, an image, or numbers such as 1,2,3", Repeated, "NAME=DATA"},
            {"--seed", "Generate the inputs that are not given, and seed random operators; 0 by default", One, "N"},
            {"--size", "A number for a dynamic dimension of generated inputs and images", Repeated, "NAME=N"},
            {"--layout", "Of images: auto, nchw or nhwc", One, "LAYOUT"},
            {"--normalize", "Of images: auto, imagenet, 0..1, -1..1 or 0..255", One, "SCALE"},
            {"--mean", "Of images: subtract this from each channel", One, "R,G,B"},
            {"--std", "Of images: then divide each by this", One, "R,G,B"},
            {"--fit", "Of images: cover, letterbox or stretch", One, "HOW"},
            {"--bgr", "Images have blue first", Nothing},
            {"--custom-ops", "Load a library of custom operators, which runs its code", Repeated, "LIBRARY"},
            {"--budget", "Megabytes for looking at every value; 1000 by default", One, "MB"},
            {"--time-limit", "Seconds to wait for ONNX Runtime; " + usualSeconds + " by default", One, "SECONDS"}};
}

std::vector<Option> withRunOptions(std::vector<Option> own) {
    own.append_range(inputOptions("600"));
    own.push_back({"--optimize", "Let ONNX Runtime optimise the graph", Option::Takes::Nothing});
    own.push_back(jsonOption());
    return own;
}

std::vector<Option> withStepOptions(std::vector<Option> own) {
    using enum Option::Takes;
    own.push_back({"--steps", "Run this many times, and feed outputs back to inputs", One, "N"});
    own.push_back({"--feed-back", "A pair for that, or none; by default those that names and shapes suggest", Repeated,
                   "INPUT=OUTPUT"});
    return own;
}

bool namesInputs(const Invocation& given) {
    return std::ranges::any_of(std::array{"--inputs", "--input", "--seed", "--size", "--steps"},
                               [&](const char* flag) { return given.has(flag); });
}

std::optional<double> numberOf(const Invocation& given, const std::string& flag) {
    const std::optional<double> number = parseNumber(given.one(flag));
    if (given.has(flag) && !(number >= 0 && std::isfinite(*number)))
        refuse("{} must be a number of zero or more, not '{}'.", flag, given.one(flag));
    return number;
}

std::pair<std::string, std::string> splitAssignment(const std::string& word, const std::string& flag) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos)
        refuse("{} takes NAME=DATA, not '{}'.", flag, word);
    return {word.substr(0, sign), word.substr(sign + 1)};
}

StepPlan stepPlanFor(const Invocation& given) {
    StepPlan plan{given.has("--steps") ? parseInteger(given.one("--steps")).value_or(0) : 1};
    if (plan.count < 1)
        refuse("--steps must be a whole number of one or more, not '{}'.", given.one("--steps"));
    if (!given.has("--feed-back"))
        return plan;
    std::map<std::string, std::string> pairs;
    for (const std::string& word : given.all("--feed-back")) {
        if (word == "none")
            continue;
        if (!word.contains('='))
            refuse("--feed-back takes INPUT=OUTPUT, not '{}'.", word);
        if (const auto [input, output] = splitAssignment(word, "--feed-back"); !pairs.emplace(input, output).second)
            refuse("The input '{}' is fed back twice.", input);
    }
    plan.feedBack = std::move(pairs);
    return plan;
}

InputChoices inputChoicesFor(const Model& model, const Invocation& given) {
    const std::optional<std::uint64_t> seed = seedOf(given);
    const SampleInputs samples(model, {});
    InputChoices choices{.files = given.all("--inputs"),
                         .picture = pictureOptionsFor(given),
                         .sizes =
                             sizesFor(samples.openSizes() | std::views::keys | std::ranges::to<std::vector>(), given),
                         .seed = seed.value_or(0),
                         .generatesRest = seed || (!given.has("--inputs") && !given.has("--input"))};
    for (const std::string& word : given.all("--input"))
        if (const auto [name, data] = splitAssignment(word, "--input");
            !choices.sources.emplace(name, InputSource{data, choices.picture}).second)
            refuse("The input '{}' is given twice.", name);
    return choices;
}

InputPlan inputPlanFor(const Model& model, const Invocation& given) {
    return readChoices(model, inputChoicesFor(model, given), qtImages());
}

void refuseIfBad(const Verification& verification) {
    refuseIfBad(verification, "Nothing was written. --no-verify writes it all the same.");
}

Json jsonOf(const Verification& verification) {
    return {{"status", nameOf(verification.status)}, {"reason", verification.reason}};
}

RunOptions runOptionsFor(const Invocation& given, RunOptions options) {
    constexpr double most = 1e9;
    options.optimize = given.has("--optimize");
    options.asDeclared = given.has("--as-declared");
    options.libraries = given.all("--custom-ops");
    options.samples = std::make_shared<const SampleReading>(qtImages(), pictureOptionsFor(given));
    options.seed = seedOf(given).value_or(0);
    if (const std::optional<double> megabytes = numberOf(given, "--budget"))
        options.budget = static_cast<std::int64_t>(std::min(*megabytes, most) * 1e6);
    if (const std::optional<double> seconds = numberOf(given, "--time-limit"))
        options.timeLimit = std::chrono::milliseconds(static_cast<std::int64_t>(std::min(*seconds, most) * 1e3));
    return options;
}

Json jsonOf(const Model& model, Addresses& addresses, NodeId node) {
    return {{"index", addresses.positionOf(node)}, {"name", model.node(node).name}, {"op", model.node(node).op.type}};
}

Json jsonOf(const Model& model, Addresses& addresses, NodeId node, PlaceView place) {
    Json json = jsonOf(model, addresses, node);
    const When when = whenOf(place);
    json["iterations"] = when.iterations;
    json["calls"] = Json::array();
    for (const NodeId call : when.calls)
        json["calls"].push_back(model.node(call).name);
    return json;
}

Json jsonOfError(const Model& model, const ValueError& found) {
    // JSON has no infinity.
    const auto figure = [](double number) { return std::isfinite(number) ? Json(number) : Json(); };
    return {{"value", model.value(found.value).name},
            {"absolute", figure(found.error.absolute)},
            {"relative", figure(found.error.relative())},
            {"worst_share", figure(found.error.worstShare)}};
}

} // namespace netwright
