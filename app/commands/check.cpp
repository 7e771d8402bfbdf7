#include "app/command.h"
#include "app/output.h"
#include "app/running.h"
#include "core/analysis/inference/unchecked.h"
#include "core/base/text.h"
#include "core/edits/onnx/target/target.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

Json jsonOfUnsupported(const Model& model, const Obstacles& unsupported) {
    Addresses addresses(model);
    Json list = Json::array();
    for (const auto& [node, reason] : unsupported) {
        list.push_back(jsonOf(model, addresses, node));
        list.back()["reason"] = reason;
    }
    return list;
}

void printFit(const Model& model, const Target& target, const Obstacles& unsupported) {
    for (const std::string& doubt : target.doubts)
        printLine(doubt);
    const std::string misfit = describeMisfit(model, target);
    if (!misfit.empty())
        printLine(misfit);
    if (unsupported.empty() && misfit.empty())
        printLine("It fits the target.");
    if (!unsupported.empty())
        printLine(text("The target does not run {}:", countOf(unsupported, "node")));
    for (const std::string& line : split(describe(unsupported, model), '\n'))
        printLine("  " + line);
}

ExitStatus runCheck(const Invocation& given) {
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const Model& model = version->model;
    const std::vector<Problem>& problems = version->analysis.problems;
    const Unchecked unchecked = findUnchecked(*version);
    const Target target = given.has("--target") ? readTarget(given.one("--target")) : Target{};
    const Obstacles unsupported = given.has("--target") ? findUnsupported(*version, target) : Obstacles();
    const std::string misfit = describeMisfit(model, target);
    if (given.has("--json")) {
        Addresses addresses(model);
        Json list = Json::array();
        for (const Problem& problem : problems) {
            Json nodes = Json::array();
            for (const NodeId node : problem.nodes)
                nodes.push_back(addresses.of(node));
            list.push_back({{"kind", nameOf(problem.kind)},
                            {"severity", nameOf(problem.severity)},
                            {"message", problem.message},
                            {"nodes", nodes},
                            {"value", problem.value ? Json(addresses.of(problem.value)) : Json()}});
        }
        Json report{{"problems", list}, {"unchecked_nodes", unchecked.count()}};
        if (given.has("--target"))
            report.update({{"unsupported", jsonOfUnsupported(model, unsupported)}, {"opset_fits", misfit.empty()}});
        printJson(report);
    } else {
        for (const Problem& problem : problems)
            printLine(text("{}, {}: {}", nameOf(problem.severity), nameOf(problem.kind), problem.message));
        printLine(problems.empty() ? (given.has("--target") ? "The model itself has no problems." : "No problems.")
                                   : describeCounts(problems) + ".");
        if (unchecked.count() > 0)
            printLine(describe(unchecked));
        if (given.has("--target"))
            printFit(model, target, unsupported);
    }
    return problems.empty() && unsupported.empty() && misfit.empty() ? Done : Found;
}

} // namespace

Command checkCommand() {
    return {"check",
            "List a model's problems: cycles, missing producers, schema violations, shape conflicts and missing data",
            {fileOption(),
             {"--target", "Also list the nodes that this target does not run", Option::Takes::One, "TARGET"},
             jsonOption()},
            "Exits with 1 if there are any.",
            runCheck};
}

} // namespace netwright
