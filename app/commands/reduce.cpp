#include "app/offscreen.h"
#include "app/running.h"
#include "core/debug/reduction.h"
#include "core/debug/reproducer.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/workers/user_command.h"

#include <nlohmann/json.hpp>

#include "core/graph/abilities.h"
#include <ranges>

namespace netwright {
namespace {

constexpr const char* modelMark = "{}";
constexpr const char* inputsMark = "{inputs}";

/// The user's command, with files in place of its marks.
class Trier {
public:
    Trier(std::vector<std::string> words, std::chrono::milliseconds timeLimit)
        : m_words(std::move(words)), m_timeLimit(timeLimit) {
        if (!mentions(modelMark))
            refuse("Give the command after --, with {} where the model goes: netwright reduce FILE -o OUT -- check {}",
                   modelMark, modelMark);
    }

    bool wantsInputs() const { return mentions(inputsMark); }

    /// Each try has a new folder, so that nothing the command has cached beside the model can mislead it.
    std::optional<int> statusOn(const std::variant<Path, Model>& model, const NamedData& inputs) const {
        ScratchFolder folder;
        const Path modelPath =
            std::holds_alternative<Path>(model) ? std::get<Path>(model) : folder.path() / "model.onnx";
        const Path inputsPath = folder.path() / "inputs.npz";
        if (const auto* candidate = std::get_if<Model>(&model))
            writeFiles(planSave(*candidate, modelPath, {}));
        if (wantsInputs())
            writeFiles(planData(inputsPath, inputs));
        std::vector<std::string> words;
        for (const std::string& word : m_words)
            words.push_back(replaced(replaced(word, inputsMark, inputsPath.string()), modelMark, modelPath.string()));
        return runUserCommand(words, m_timeLimit);
    }

private:
    bool mentions(std::string_view mark) const {
        return std::ranges::any_of(m_words, [&](const std::string& word) { return word.contains(mark); });
    }

    std::vector<std::string> m_words;
    std::chrono::milliseconds m_timeLimit;
};

void printReduction(const Invocation& given, const Model& model, const Reduction& reduction, std::optional<int> status,
                    const std::string& inputsFile) {
    Addresses addresses(model);
    Json json{{"status", status ? Json(*status) : Json()},
              {"tries", reduction.tries},
              {"inputs", inputsFile.empty() ? Json() : Json(inputsFile)},
              {"nodes", Json::array()}};
    Rows rows;
    for (const NodeId node : reduction.nodes) {
        json["nodes"].push_back(jsonOf(model, addresses, node));
        rows.push_back({model.node(node).op.type, addresses.of(node)});
    }
    if (given.has("--json"))
        return printJson(json);
    printLine(text(
        "The command still {} on {}. Wrote {}{}.", status ? text("exits with {}", *status) : "runs past the time limit",
        countOf(reduction.nodes, "node"), given.one("--output"), inputsFile.empty() ? "" : " and " + inputsFile));
    printTable("Nodes", rows);
}

ExitStatus runReduce(const Invocation& given) {
    const RunOptions options = runOptionsFor(given);
    const Trier trier(given.trailing, options.timeLimit);
    const Offscreen application(given.program, false);
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const Model& model = version->model;
    // A target that cannot be written is to be refused before the search, and not after it.
    if (std::error_code ignored; std::filesystem::equivalent(given.one("FILE"), given.one("--output"), ignored))
        refuse("'{}' is the model to reduce, and would be lost.", given.one("--output"));
    planSave(convertToOnnx(model), given.one("--output"), {});

    const RunWorker worker(options);
    const Trace trace = traceModel(worker.runtime(), version, makeFeed(model, inputPlanFor(model, given)));
    NamedData inputs;
    for (const auto& [input, datum] : trace.feed)
        inputs.emplace_back(model.value(input).name, datum);
    const std::optional<int> status = trier.statusOn(Path(given.one("FILE")), inputs);
    if (status == 0)
        refuse("The command succeeds on '{}', so there is no failure to keep.", given.one("FILE"));

    const Excerpts excerpts(worker.runtime(), trace);
    const auto stillFails = [&](const Excerpt& excerpt) {
        if (!trier.wantsInputs())
            return trier.statusOn(excerpt.model, {}) == status;
        return excerpts.hasDataFor(excerpt) && trier.statusOn(excerpt.model, excerpts.dataFor(excerpt)) == status;
    };
    const Reduction reduction = reduce(excerpts, trace.nodes, stillFails, [&](const Reduction& soFar) {
        printError(text("Try {}: {} of {} left.", soFar.tries, grouped(std::ssize(soFar.nodes)),
                        countOf(trace.nodes, "node")));
    });
    const Excerpt& excerpt = reduction.excerpt;
    std::vector<FilePlan> plans =
        planReproducer(excerpt.model, excerpts.hasDataFor(excerpt) ? excerpts.dataFor(excerpt) : NamedData(),
                       given.one("--output"), {});
    for (FilePlan& plan : plans)
        plan.sources.append_range(given.reads->files());
    writeOutputs(given, [&] { return plans; });
    printReduction(given, model, reduction, status, plans.size() > 1 ? plans.front().named.path.string() : "");
    return Done;
}

} // namespace

Command reduceCommand() {
    return {.name = "reduce",
            .summary = "Shrink a model to the smallest part on which a command still fails",
            .options = withRunOptions({fileOption(), outputOption("The model to write; its inputs go beside it")}),
            .footer = "The command follows --, and runs without a shell. In it, {} stands for a model and {inputs} for "
                      "an .npz file of its inputs:\n  netwright reduce model.onnx -o small.onnx -- trtexec --onnx={}",
            .run = runReduce,
            .takesTrailing = true};
}

} // namespace netwright
