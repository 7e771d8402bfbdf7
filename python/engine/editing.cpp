// The catalogue of edits, making them, and lending a history to the window.

#include "core/analysis/diff/changes.h"
#include "core/edits/catalogue.h"
#include "core/edits/reference.h"
#include "core/recipes/action.h"
#include "core/recipes/loan.h"
#include "core/recipes/python_script.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recipe_writer.h"
#include "python/engine/engine.h"

namespace netwright::python {
namespace {

using namespace nb::literals;

/// Those with a capital are in netwright/arguments.py, which also converts arguments by these names.
std::string_view annotationOf(ParameterType type) {
    using enum ParameterType;
    switch (type) {
    case Flag: return "bool";
    case Integer: return "int";
    case Real: return "float";
    case Text:
    case Operator:
    case Choice: return "str";
    case Choices:
    case Names: return "Names";
    case Integers: return "Integers";
    case Node: return "NodeLike";
    case Nodes: return "Nodes";
    case Value: return "ValueLike";
    case Values:
    case Outputs: return "Values";
    case Input: return "Operand";
    case Inputs: return "Operands";
    case Attributes: return "Attributes";
    case NodeSpecs: return "NodeSpecs";
    case File: return "ModelLike";
    case Files: return "Models";
    case FilesByName: return "ModelsById";
    case Samples: return "Samples";
    case Target: return "Target";
    case Pairs: return "Pairs";
    case Size: return "Dimension";
    case Sizes: return "Shape";
    case SizesByName: return "Dimensions";
    case Literal: return "AttributeValue";
    case Array: return "Data";
    case Graph: return "GraphLike";
    }
    std::unreachable();
}

Json catalogueJson() {
    Json edits = Json::array();
    for (const Edit& edit : catalogue()) {
        Json parameters = Json::array();
        for (const Parameter& parameter : edit.parameters)
            parameters.push_back({{"name", parameter.name},
                                  {"keyword", pythonKeywordFor(parameter.name)},
                                  {"type", annotationOf(parameter.type)},
                                  {"help", parameter.help},
                                  {"required", parameter.required},
                                  {"all_by_default", parameter.isAllByDefault},
                                  {"choices", parameter.choices}});
        edits.push_back(
            {{"id", edit.id}, {"summary", summaryWithPromise(edit)}, {"parameters", std::move(parameters)}});
    }
    return edits;
}

std::vector<Step> stepsIn(const Json& list) {
    std::vector<Step> steps;
    for (const Json& step : list)
        steps.push_back(asStep(step, {}));
    return steps;
}

Json jsonOfSteps(std::span<const Step> steps, const PastedFiles& pasted = {}) {
    Json list = Json::array();
    for (const Step& step : steps)
        list.push_back(stepJson(step, pasted, [](const Path& entry) { return entry.string(); }));
    return list;
}

std::pair<Snapshot, Json> applySteps(Job& job, const Snapshot& source, const Json& list, const RunSettings& settings,
                                     bool verifies, bool isDraft) {
    const VersionPtr& before = source.version();
    const RunWorker worker = job.makeWorker(settings.options);
    ActionOptions options{.stop = job.stop(), .runtime = &worker.runtime()};
    if (verifies && !isDraft)
        options.verification = {.inputs = [&](const Model&) { return settings.inputs; }};
    Outcome outcome =
        perform(before, {.steps = stepsIn(list), .isRecipe = !isDraft, .numbersSteps = list.size() > 1}, options);
    refuseIfBad(outcome.verification, "verify=False makes the edit all the same.");
    outcome.notes.append_range(findChanges(*before, *outcome.version).sentences);
    return {Snapshot(outcome.version),
            {{"steps", jsonOfSteps(outcome.steps)},
             {"notes", outcome.notes},
             {"status", nameOf(outcome.verification.status)},
             {"reason", outcome.verification.reason}}};
}

void saveRecipe(const Job& job, const std::string& target, const Json& list, const std::string& temporary) {
    writeFiles(planRecipeWithCopies(target, stepsIn(list), temporary, job.stop()), {.stop = job.stop()});
}

/// The lender's side of a loan.
class Lender {
public:
    explicit Lender(const std::string& folder) : m_folder(folder), m_loan(m_folder) {}

    void lend(const Job& job, const std::string& name, const Snapshot& first, const Json& list, const Snapshot& current,
              bool waits) {
        // Steps are made again from what they read. If that has changed, only the version itself can be sent.
        m_sendsSteps = !list.empty() && std::ranges::all_of(current.model().origin->others, &FileStamp::isCurrent);
        History history = m_sendsSteps || list.empty() ? History("Opened", first.version(), first.model().origin->own)
                                                       : History("From Python", current.version());
        if (m_sendsSteps) {
            const Outcome made{.version = current.version(), .steps = stepsIn(list)};
            history.push(made.asEntry(made.steps.size() == 1 ? titleOf(made.steps.front())
                                                             : countOf(made.steps, "edit") + " from Python"));
        }
        m_loan.lend({name, std::move(history)}, waits ? &m_waiting.emplace() : nullptr, job.stop());
    }

    void stopWaiting() { m_waiting.reset(); }
    const Loan& loan() const { return m_loan; }
    bool sendsSteps() const { return m_sendsSteps; }

    std::pair<Snapshot, Json> collect(Job& job) const {
        const History history = m_loan.collect(job.makeWorker().runtime());
        const std::vector<Step> steps = stepsOf(history);
        PastedFiles pasted;
        std::filesystem::create_directory(m_folder / "pasted");
        writeFiles(planPasted(m_folder / "pasted" / "nodes", steps, pasted, job.stop()), {.stop = job.stop()});
        return {Snapshot(history.current()), jsonOfSteps(steps, pasted)};
    }

private:
    Path m_folder;
    Loan m_loan;
    std::optional<os::Lock> m_waiting;
    bool m_sendsSteps = false;
};

} // namespace

void bindEditing(nb::module_& engine) {
    engine.attr("RECIPE_VERSION") = recipeVersion;
    engine.def("catalogue", catalogueJson);
    engine.def("apply", applySteps, WithoutGil());
    engine.def("read_recipe", [](const std::string& path) { return jsonOfSteps(readRecipe(path)); }, WithoutGil());
    engine.def("save_recipe", saveRecipe, WithoutGil());

    nb::class_<Lender>(engine, "Lender")
        .def(nb::init<const std::string&>(), "folder"_a)
        .def("lend", &Lender::lend, WithoutGil())
        .def("stop_waiting", &Lender::stopWaiting)
        .def_prop_ro("sends_steps", &Lender::sendsSteps)
        .def_prop_ro("is_taken_up", [](const Lender& self) { return self.loan().isTakenUp(); })
        .def_prop_ro("is_returned", [](const Lender& self) { return self.loan().isReturned(); })
        .def("collect", &Lender::collect, WithoutGil());
}

} // namespace netwright::python
