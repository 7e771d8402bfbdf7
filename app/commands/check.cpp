#include "app/command.h"
#include "app/output.h"
#include "core/analysis/analysis.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

ExitStatus runCheck(const Invocation& given) {
    const Model model = openModel(given.one("FILE"));
    const std::vector<Problem> problems = analyze(model).problems;
    if (given.has("--json")) {
        Addresses addresses(model);
        Json list = Json::array();
        for (const Problem& problem : problems) {
            Json nodes = Json::array();
            for (const NodeId node : problem.nodes)
                nodes.push_back(addresses.of(node));
            list.push_back({{"kind", nameOf(problem.kind)},
                            {"message", problem.message},
                            {"nodes", nodes},
                            {"value", problem.value ? Json(addresses.of(problem.value)) : Json()}});
        }
        printJson({{"problems", list}});
    } else {
        for (const Problem& problem : problems)
            printLine(text("{}: {}", nameOf(problem.kind), problem.message));
        printLine(problems.empty() ? "No problems." : countOf(problems, "problem") + ".");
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
