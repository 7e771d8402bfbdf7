#include "app/command.h"
#include "app/output.h"
#include "core/analysis/inference/unchecked.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

ExitStatus runCheck(const Invocation& given) {
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const Model& model = version->model;
    const std::vector<Problem>& problems = version->analysis.problems;
    const Unchecked unchecked = findUnchecked(*version);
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
        printJson({{"problems", list}, {"unchecked_nodes", unchecked.count()}});
    } else {
        for (const Problem& problem : problems)
            printLine(text("{}, {}: {}", nameOf(problem.severity), nameOf(problem.kind), problem.message));
        printLine(problems.empty() ? "No problems." : describeCounts(problems) + ".");
        if (unchecked.count() > 0)
            printLine(describe(unchecked));
    }
    return problems.empty() ? Done : Found;
}

} // namespace

Command checkCommand() {
    return {"check",
            "List a model's problems: cycles, missing producers, schema violations, shape conflicts and missing data",
            {fileOption(), jsonOption()},
            "Exits with 1 if there are any.",
            runCheck};
}

} // namespace netwright
