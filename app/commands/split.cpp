#include "core/edits/onnx/target/split.h"

#include "app/offscreen.h"
#include "app/running.h"
#include "core/base/numbers.h"
#include "core/formats/open.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

Json jsonOfParts(const Model& model, std::span<const ModelPart> parts) {
    const auto namesOf = [&](const std::vector<ValueId>& values) {
        Json names = Json::array();
        for (const ValueId value : values)
            names.push_back(model.value(value).name);
        return names;
    };
    Json list = Json::array();
    for (const ModelPart& part : parts)
        list.push_back({{"nodes", part.nodes.size()},
                        {"supported", part.isSupported ? Json(*part.isSupported) : Json()},
                        {"weight_bytes", part.weightBytes},
                        {"inputs", namesOf(part.inputs)},
                        {"outputs", namesOf(part.outputs)}});
    return list;
}

ExitStatus runSplit(const Invocation& given) {
    if (given.has("--target") == given.has("--parts"))
        refuse("Give either --target or --parts.");
    const std::optional<std::int64_t> count = parseInteger(given.one("--parts"));
    if (given.has("--parts") && !count)
        refuse("--parts must be a whole number, not '{}'.", given.one("--parts"));
    const Target target = count ? Target{} : readTarget(given.one("--target"));
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const std::vector<ModelPart> parts = count ? splitEvenly(*version, *count) : splitByTarget(*version, target);

    const Offscreen application(given.program, false);
    const RunWorker worker(runOptionsFor(given, {.timeLimit = usualVerificationLimit}));
    const std::vector<VersionPtr> models = cutOut(version, parts, target.opset, worker.runtime());
    Verification verification{.reason = "Verification was turned off."};
    if (!given.has("--no-verify"))
        verification = verifyParts(version, models, worker.runtime(), inputPlanFor(version->model, given));
    refuseIfBad(verification);
    writeOutputs(given, [&] { return planParts(models, given.one("--output")); });

    if (given.has("--json")) {
        printJson({{"parts", jsonOfParts(version->model, parts)}, {"verification", jsonOf(verification)}});
        return Done;
    }
    for (const std::string& doubt : target.doubts)
        printLine(doubt);
    for (std::size_t number = 0; const ModelPart& part : parts)
        printLine(text("part-{}.onnx: {}; {}.", ++number, describe(part), describeCrossing(part, version->model)));
    printLine(describe(verification));
    return Done;
}

} // namespace

Command splitCommand() {
    std::vector<Option> options{
        fileOption(),
        {"--target", "Separate the nodes that this target runs from those that it does not", Option::Takes::One,
         "TARGET"},
        {"--parts", "Make this many parts of about equal weight", Option::Takes::One, "N"},
        outputOption("The folder for part-1.onnx, part-2.onnx and so on"),
        {"--no-verify", "Do not run the model and its parts before writing", Option::Takes::Nothing},
        jsonOption()};
    options.append_range(inputOptions(std::to_string(usualVerificationLimit.count())));
    return {"split", "Cut a model into parts that run one after another", std::move(options),
            "The parts run one after another, and pass values on by name.", runSplit};
}

} // namespace netwright
