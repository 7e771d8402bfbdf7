#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/edits/onnx/simplify/passes.h"

#include <ranges>

namespace netwright {
namespace {

using namespace simplification;

struct Pass {
    std::string name;
    std::string sentence;
    void (*run)(Sweep&);
};

/// In the order in which they run. The first has only to ask for what follows every pass.
const std::array passes{
    Pass{"unused", "Removes the nodes, weights and functions that no output needs",
         [](Sweep& sweep) { sweep.noteChange(); }},
    Pass{"shapes", "Reduces shape arithmetic, through the dynamic dimensions too", reduceShapeArithmetic},
    Pass{"identities", "Removes nodes that change nothing, such as a Cast to the same type", removeIdentities},
    Pass{"duplicates", "Computes once what several nodes compute alike", mergeDuplicates},
    Pass{"constants", "Runs the nodes that depend on no input, and stores their results unless the file would grow",
         foldConstants},
    Pass{"idioms", "Fuses spelled-out LayerNorm, RMSNorm, GELU and HardSwish, where the opset has them", fuseIdioms},
    Pass{"chains", "Merges runs of Transpose, Reshape, Cast and Concat", shortenChains},
    Pass{"layers", "Folds BatchNormalization, scales, biases and padding into the layer beside them", foldIntoLayers},
    Pass{"branches", "Replaces an If with one branch, if the other is never taken or can only fail", decideBranches},
};

std::vector<std::string> passNames() {
    return {std::from_range, passes | std::views::transform(&Pass::name)};
}

std::vector<Pass> chosenPasses(const Arguments& arguments) {
    const auto skipped = arguments.get<std::vector<std::string>>("skip");
    const auto only = arguments.has("only") ? arguments.get<std::vector<std::string>>("only") : passNames();
    for (const std::string& name : std::array{std::span(skipped), std::span(only)} | std::views::join)
        if (!std::ranges::contains(passNames(), name))
            refuse("There is no pass '{}'. The passes are {}.", name, listed(passNames(), passes.size()));
    std::vector<Pass> chosen(std::from_range, passes);
    std::erase_if(chosen, [&](const Pass& pass) {
        return std::ranges::contains(skipped, pass.name) || !std::ranges::contains(only, pass.name);
    });
    return chosen;
}

/// Constants have no box, so a reader does not count them.
std::int64_t countOperators(const Model& model) {
    return std::ranges::count_if(model.allNodes(),
                                 [&](NodeId id) { return !model.dialect->isConstant(model.node(id)); });
}

void simplify(Transaction& transaction, Arguments& arguments) {
    // Each pass only makes the graph smaller or plainer, so this is a guard against a fault in one.
    constexpr int mostRounds = 200;
    for (const Problem& problem : transaction.base().analysis.problems)
        if (problem.kind == ProblemKind::Cycle)
            throw Refusal(problem.message);
    std::vector<Pass> chosen = chosenPasses(arguments);
    const std::vector<NodeId> selection = nodesOrAll(arguments);
    if (std::ranges::any_of(transaction.base().analysis.problems, isAboutOrder))
        transaction.settle();
    const bool dropsUnused = std::ranges::contains(chosen, passes.front().name, &Pass::name);
    Sweep sweep(transaction, selection, !dropsUnused);
    const std::int64_t before = countOperators(sweep.model());
    std::int64_t left = before;
    std::map<std::string, std::int64_t> removed;
    const auto run = [&](const Pass& pass) {
        pass.run(sweep);
        if (!sweep.finishPass())
            return false;
        const std::int64_t now = countOperators(sweep.model());
        removed[pass.name] += std::exchange(left, now) - now;
        return true;
    };
    if (dropsUnused)
        run(chosen.front());
    sweep.inferAgain();
    for (int round = 0; round < mostRounds; ++round) {
        if (std::ranges::count_if(chosen | std::views::drop(dropsUnused ? 1 : 0), run) > 0)
            continue;
        // Inference costs more than all passes, so it waits until they have used up what is known.
        if (sweep.isAsInferred())
            break;
        sweep.inferAgain();
    }
    transaction.settle();
    for (const Pass& pass : chosen)
        if (removed[pass.name] > 0)
            transaction.note(text("{}: removes {}", pass.name, counted(removed[pass.name], "node")));
    transaction.note(text("{} of {} are left, not counting constants.", grouped(left), counted(before, "node")));
}

Parameter passesParameter(std::string name, std::string label, std::string help) {
    Parameter parameter{
        std::move(name), ParameterType::Choices, std::move(label), std::move(help), false, passNames(), true};
    parameter.explanations.assign_range(passes | std::views::transform(&Pass::sentence));
    return parameter;
}

void suggestPasses(const Model&, const Selection&, Step& step) {
    step.arguments["only"] = passNames();
}

} // namespace

std::vector<Edit> simplifyEdits() {
    return {{"simplify",
             Promise::SameResults,
             {need<HasOnnxOperators>},
             "Gets the same results from fewer nodes, at any value of the dynamic dimensions, in subgraphs and "
             "functions too.",
             {passesParameter("only", "Passes", "The passes to run; by default all"),
              passesParameter("skip", "Skip", "The passes to leave out"),
              {"nodes", ParameterType::Nodes, "Nodes", "Rewrite only these nodes, and what lies inside them", false}},
             {{.menu = "Prune", .title = "&Simplify…", .fields = {"only"}},
              {.menu = "Prune", .title = "Simplif&y the Selection…", .fields = {"nodes", "only"}, .selected = "nodes"}},
             simplify,
             nullptr,
             suggestPasses}};
}

} // namespace netwright
