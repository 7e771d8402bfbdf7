// Steps that share a draft must give what they give one by one.

#include "core/recipes/action.h"
#include "core/recipes/shared_draft.h"
#include "core/workers/run_worker.h"
#include "tests/support/models.h"

#include <random>

using namespace netwright;
using namespace netwright::test;

namespace {

constexpr int chainLength = 24;

/// Some nodes have the names that new ones would get.
VersionPtr chainOfNodes() {
    std::string nodes;
    for (int at = 1; at <= chainLength; ++at)
        nodes += text("[{}] v{} = Relu(v{})\n", at == 5 ? "Neg" : at == 9 ? "Neg_1" : text("n{}", at), at, at - 1);
    return parse(text("g (float[2] v0) => (float[2] v7, float[2] v{}) {{ {} }}", chainLength, nodes));
}

/// For the model as it is by now.
Step randomStep(const Model& model, std::mt19937& random) {
    const std::vector<NodeId>& nodes = model.graph(model.root).nodes;
    const std::size_t position = random() % nodes.size();
    const Node& node = model.node(nodes[position]);
    const std::string address = random() % 8 == 0 ? text("#{}", position) : node.name;
    const std::string value = model.value(node.outputs.front()).name;
    switch (random() % 6) {
    case 0: return {"insert", {{"after", value}, {"op", std::string("Neg")}}};
    case 1: return {"bypass", {{"nodes", std::vector{address}}}};
    case 2: return {"replace_node", {{"node", address}, {"op", std::string("Tanh")}}};
    case 3: return {"rename", {{"value", value}, {"to", text("r{}", random() % 1000)}}};
    case 4: return {"rename", {{"node", address}, {"to", text("m{}", random() % 1000)}}};
    default: return {"add_output", {{"values", std::vector{value}}}};
    }
}

/// Without the order of the nodes.
std::set<std::string> linesOf(const Model& model) {
    std::set<std::string> lines(std::from_range, split(dump(model), ' '));
    for (const NodeId id : model.allNodes())
        lines.insert(model.node(id).name + "→" + model.value(model.node(id).outputs.front()).name);
    return lines;
}

} // namespace

class TestLongRecipes : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void randomRecipesGiveTheSameEitherWay() {
        for (unsigned seed = 0; seed < 300; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = chainOfNodes();
            VersionPtr version = source;
            std::vector<Step> steps;
            while (steps.size() < 16) {
                const Step step = randomStep(version->model, random);
                if (refusalOf([&] { version = applyStep(version, step); }) == "not refused")
                    steps.push_back(step);
            }
            const Model together = perform(source, {steps}).version->model;
            QVERIFY2(linesOf(together) == linesOf(version->model),
                     text("seed {}:\n{}\n{}", seed, dump(together), dump(version->model)).c_str());
        }
    }

    void aStepForEachNodeTakesOneDraftAndARefusalNamesItsStep() {
        const VersionPtr source = chainOfNodes();
        std::vector<Step> steps;
        steps.reserve(chainLength);
        for (int at = 0; at < chainLength; ++at)
            steps.push_back({"insert", {{"after", text("v{}", at)}, {"op", std::string("Abs")}}});
        QCOMPARE(applyInOneDraft(source, steps, {}, nullptr).count, steps.size());
        steps[20].arguments["op"] = std::string("Absolute");
        QVERIFY_CONTAINS(refusalOf([&] { edited(source, steps); }), "Step 21 (insert): There is no operator");
    }

    void thousandsOfOutputsAreAllVerified() {
        constexpr int count = 2500;
        std::vector<std::string> outputs;
        std::string nodes;
        std::vector<Step> steps;
        for (int at = 0; at < count; ++at) {
            outputs.push_back(text("float[2] v{}", at));
            nodes += text("[n{0}] v{0} = Neg(x)\n", at);
            steps.push_back(
                {"insert", {{"after", text("v{}", at)}, {"op", std::string(at + 1 < count ? "Identity" : "Abs")}}});
        }
        const RunWorker worker({});
        const Outcome outcome = perform(parse(text("g (float[2] x) => ({}) {{ {} }}", joined(outputs, ", "), nodes)),
                                        {steps}, {.runtime = &worker.runtime(), .verification = VerificationOptions{}});
        QVERIFY_CONTAINS(QString::fromStdString(outcome.verification.reason), "'v2499' is");
    }
};

QTEST_GUILESS_MAIN(TestLongRecipes)
#include "test_long_recipes.moc"
