#include "app/offscreen.h"
#include "app/running.h"
#include "core/formats/open.h"
#include "core/runtime/comparison.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <future>

namespace netwright {
namespace {

/// JSON has no infinity.
Json jsonOfError(const Model& first, const Model& second, const Diff& diff, const ValueError& found) {
    const auto figure = [](double number) { return std::isfinite(number) ? Json(number) : Json(); };
    return {{"value", first.value(found.value).name},
            {"second_value", second.value(diff.values.secondOf(found.value)).name},
            {"absolute", figure(found.error.absolute)},
            {"relative", figure(found.error.relative())},
            {"worst_share", figure(found.error.worstShare)}};
}

void printAsJson(const Model& first, const Model& second, const Diff& diff, std::span<const ValueError> errors,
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
    for (const ValueError& error : errors)
        json["values"].push_back(jsonOfError(first, second, diff, error));
    if (const ValueError* found = firstDivergence(errors, tolerance)) {
        json["first_divergence"] = jsonOf(first, ours, first.value(found->value).producer);
        json["first_divergence"].update(jsonOfError(first, second, diff, *found));
    }
    printJson(json);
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
    std::vector<ValueError> errors;
    if (namesInputs(given)) {
        const Offscreen application(given.program, false);
        const RunWorker worker(runOptionsFor(given));
        errors = compareValues(worker.runtime(), makeVersion(first), makeVersion(second), diff.values,
                               inputPlanFor(first, given));
    }
    if (given.has("--json")) {
        printAsJson(first, second, diff, errors, tolerance);
    } else {
        printNodes(first, second, diff);
        Rows rows;
        for (const auto& [value, error] : errors)
            if (given.has("--stats") || !first.value(value).outputOf.empty())
                rows.push_back({first.value(value).name, describe(error)});
        printTable(given.has("--stats") ? "Values" : "Outputs", rows);
        if (namesInputs(given)) {
            printLine("");
            printLine(describeDivergence(first, errors, tolerance));
        }
    }
    return diff.empty() && !firstDivergence(errors, tolerance) ? Done : Found;
}

} // namespace

Command diffCommand() {
    using enum Option::Takes;
    return {"diff", "Compare two models, and with inputs their values",
            withRunOptions(
                {fileOption(),
                 {"OTHER", "The model to compare it with", One, "", true},
                 {"--tolerance", "Values agree within this share of each element; 1e-4 by default", One, "SHARE"},
                 {"--stats", "List the error at every paired value", Nothing}}),
            "The models are run if inputs or a seed are given. Exit status 1 means that they differ.", runDiff};
}

} // namespace netwright
