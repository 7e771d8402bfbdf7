#include "app/offscreen.h"
#include "app/running.h"
#include "core/formats/open.h"
#include "core/runtime/comparison.h"

#include <nlohmann/json.hpp>

#include "core/debug/blame.h"
#include "core/debug/stream.h"
#include "ui/debug/images.h"
#include <cmath>
#include <future>

namespace netwright {
namespace {

constexpr std::size_t mostLayersShown = 15;

Json jsonOfPair(const Model& first, const Model& second, const ValueError& found) {
    Json json = jsonOfError(first, found);
    json["second_value"] = second.value(found.partner).name;
    return json;
}

Json jsonOfDiff(const Model& first, const Model& second, const Diff& diff, const Comparison& comparison,
                double tolerance) {
    Addresses ours(first);
    Addresses theirs(second);
    Json json{{"added", Json::array()}, {"removed", Json::array()},    {"changed", Json::array()},
              {"notes", diff.notes},    {"first_divergence", nullptr}, {"values", Json::array()}};
    for (const NodeId node : diff.added)
        json["added"].push_back(jsonOf(second, theirs, node));
    for (const NodeId node : diff.removed)
        json["removed"].push_back(jsonOf(first, ours, node));
    for (const auto& [node, reasons] : diff.changed) {
        json["changed"].push_back(jsonOf(first, ours, node));
        json["changed"].back().update(
            {{"second_name", second.node(diff.nodes.secondOf(node)).name}, {"reasons", reasons}});
    }
    for (const ValueError& error : comparison.errors)
        json[error.place.empty() ? "values" : "inner_values"].push_back(jsonOfPair(first, second, error));
    if (const ValueError* found = firstDivergence(comparison.errors, tolerance)) {
        json["first_divergence"] = jsonOf(first, ours, first.value(found->value).producer, found->place);
        json["first_divergence"].update(jsonOfPair(first, second, *found));
    }
    if (comparison.steps > 1)
        json["step"] = comparison.step;
    return json;
}

Json jsonOfBlame(const Model& first, const Blame& blame) {
    Addresses addresses(first);
    Json json{{"samples", blame.samples}, {"outputs", Json::array()}, {"blame", Json::array()}};
    for (const auto& [value, sqnr, cosine, top1] : blame.outputs)
        json["outputs"].push_back({{"name", first.value(value).name},
                                   {"sqnr", sqnr},
                                   {"cosine", cosine},
                                   {"top1", top1 ? Json(*top1) : Json()}});
    for (const auto& [node, value, own, sqnr] : blame.worstFirst()) {
        json["blame"].push_back(jsonOf(first, addresses, node));
        json["blame"].back().update({{"value", first.value(value).name}, {"own_sqnr", own}, {"sqnr", sqnr}});
    }
    return json;
}

void printBlame(const Model& first, const Blame& blame, bool listsAll) {
    Rows rows;
    for (const Blame::Output& output : blame.outputs)
        rows.push_back({first.value(output.value).name, describe(output)});
    printTable("Outputs", rows);
    Addresses addresses(first);
    rows.clear();
    for (const Blame::Layer& layer : blame.worstFirst())
        if (listsAll || (rows.size() < mostLayersShown && layer.ownSqnr < bestSqnr))
            rows.push_back({describeSqnr(layer.ownSqnr) + " alone", describeSqnr(layer.sqnr) + " so far",
                            first.node(layer.node).op.type, addresses.of(layer.node)});
    printTable("Layers, worst first", rows);
    printLine("");
    printLine(describe(blame, first));
}

void printComparison(const Model& first, const Comparison& comparison, double tolerance, bool listsAll) {
    Addresses addresses(first);
    Rows rows;
    for (const ValueError& found : comparison.errors)
        if (listsAll || std::ranges::contains(first.value(found.value).outputOf, first.root))
            rows.push_back({found.place.empty() ? first.value(found.value).name : addresses.of(found.value),
                            describe(found.error)});
    printTable(listsAll ? "Values" : "Outputs", rows);
    printLine("");
    printLine(stepPrefix(comparison.step, comparison.steps) + describeDivergence(first, comparison.errors, tolerance));
}

void printNodes(const Model& first, const Model& second, const Diff& diff) {
    printLine(describe(diff));
    for (const std::string& note : diff.notes)
        printLine(note);
    for (const auto& [heading, model, nodes] :
         {std::tuple("Added", &second, &diff.added), std::tuple("Removed", &first, &diff.removed)}) {
        Addresses addresses(*model);
        Rows rows;
        for (const NodeId node : *nodes)
            rows.push_back({model->node(node).op.type, addresses.of(node)});
        printTable(heading, rows);
    }
    Addresses addresses(first);
    Rows rows;
    for (const auto& [node, reasons] : diff.changed)
        rows.push_back({first.node(node).op.type, addresses.of(node), joined(reasons, "; ")});
    printTable("Changed", rows);
}

ExitStatus runDiff(const Invocation& given) {
    const double tolerance = numberOf(given, "--tolerance").value_or(usualTolerance);
    std::future<Model> opening = std::async(std::launch::async, [&] { return openModel(given.one("OTHER")); });
    const Model first = openModel(given.one("FILE"));
    const Model second = opening.get();
    const Diff diff = diffModels(first, second);
    if (given.has("--samples") && given.has("--steps"))
        refuse("Give --samples or --steps, and not both.");
    Comparison comparison;
    std::optional<Blame> blame;
    if (namesInputs(given) || given.has("--samples")) {
        const Offscreen application(given.program, false);
        const RunWorker worker(runOptionsFor(given));
        if (given.has("--samples")) {
            InputChoices choices = inputChoicesFor(first, given);
            choices.generatesRest = given.has("--seed");
            blame = blameLayers(worker.runtime(), *makeVersion(first), *makeVersion(second), diff.values,
                                SampleSet(first, given.one("--samples"), choices, qtImages()));
        } else {
            comparison = compareRuns(worker.runtime(), makeVersion(first), makeVersion(second), diff.values,
                                     inputPlanFor(first, given), stepPlanFor(given), tolerance);
        }
    }
    if (given.has("--json")) {
        Json json = jsonOfDiff(first, second, diff, comparison, tolerance);
        json.update(blame ? jsonOfBlame(first, *blame) : Json::object());
        printJson(json);
    } else if (blame) {
        printLine(describe(diff));
        printBlame(first, *blame, given.has("--stats"));
    } else {
        printNodes(first, second, diff);
        if (namesInputs(given))
            printComparison(first, comparison, tolerance, given.has("--stats"));
    }
    return diff.empty() && !firstDivergence(comparison.errors, tolerance) ? Done : Found;
}

} // namespace

Command diffCommand() {
    using enum Option::Takes;
    return {"diff", "Compare two models, and with inputs their values",
            withRunOptions(withStepOptions(
                {fileOption(),
                 {"OTHER", "The model to compare it with", One, "", true},
                 {"--tolerance", "Values agree within this share of each element; 1e-4 by default", One, "SHARE"},
                 {"--samples", "Rank the layers by their own error over a folder of .npz files or images, or one .npz",
                  One, "FOLDER"},
                 {"--stats", "List the error at every paired value", Nothing}})),
            "The models are run if inputs, samples or a seed are given. Exit status 1 means that they differ.",
            runDiff};
}

} // namespace netwright
