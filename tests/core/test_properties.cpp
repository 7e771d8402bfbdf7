#include "core/analysis/groups/group_memory.h"
#include "core/analysis/schedule/schedule.h"
#include "core/edits/catalogue.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recipe_writer.h"

#include "core/edits/verification/verification.h"
#include "core/formats/open.h"
#include "core/workers/run_worker.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"
#include "tests/support/random_network.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// All that is worked out from a model, as text.
std::string findingsOf(const Version& version) {
    std::set<std::string> lines;
    for (const Problem& problem : version.analysis.problems)
        lines.insert(problem.message);
    for (const ValueId value : version.model.allValues())
        lines.insert(text("{}: {}", value.index, describe(withoutMadeUpSizes(version.analysis.typeOf(value)))));
    for (const Groups::Group& group : groupsOf(version, version.model.root)->all())
        lines.insert(
            text("{} {} of {}: {}", group.path, group.ordinal, group.alike, namesOf(version.model, group.nodes)));
    return joined(std::vector(std::from_range, lines), "\n");
}

} // namespace

class TestProperties : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void editsThatKeepResultsDo() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr version = parse(randomModel(random, 25));
            const std::string recipe =
                text(R"([{{"edit": "sort", "by": "{}"}}, {{"edit": "insert", "after": "v{}", "op": "Identity"}},
                {{"edit": "rename", "value": "v{}", "to": "other"}}, {{"edit": "prune"}}, {{"edit": "convert_opset", "to": 21}},
                        {{"edit": "fold_shapes"}}, {{"edit": "prefix", "prefix": "p"}}, {{"edit": "infer_shapes"}}])",
                     orderIds()[seed % 5], random() % 25, random() % 25);
            QVERIFY2(computeTheSame(edited(version, recipe)->model, version->model, OutputNames::Any),
                     qPrintable(QString::number(seed)));
        }
    }

    void anyEditsGiveAValidModelThatUndoesAndReplays() {
        const std::set<std::string> keepResults{"sort", "prune", "rename", "add_node", "infer_shapes", "fold_shapes"};
        std::set<std::string> accepted;
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            History history("Opened", parse(randomModel(random, 16)));
            std::vector<std::string> files{bytesOf(history.current()->model)};
            for (int attempt = 0; attempt < 8; ++attempt) {
                const Step step = randomStep(random, 16);
                const VersionPtr before = history.current();
                if (refusalOf([&] { history.push({"", step, edited(before, std::vector{step})}); }) != "not refused")
                    continue;
                accepted.insert(step.edit);
                files.push_back(bytesOf(history.current()->model));
                QVERIFY2(!keepResults.contains(step.edit) || computeTheSame(before->model, history.current()->model),
                         qPrintable(QString::number(seed)));
            }
            const Folder folder;
            const Model& result = history.current()->model;
            const Path saved = folder.save("m.onnx", result);
            QCOMPARE(dump(openModel(saved)), dump(result));
            QVERIFY(analyze(openModel(saved)).problems.empty());
            QCOMPARE(run(saved).size(), result.graph(result.root).outputs.size());

            writeFiles(planRecipe(folder / "recipe.json", stepsOf(history)));
            const VersionPtr fresh = makeVersion(openModel(folder.write("source.onnx", files.front())));
            QVERIFY2(bytesOf(edited(fresh, readRecipe(folder / "recipe.json"))->model) == files.back(),
                     qPrintable(QString::number(seed)));
            for (std::size_t position = files.size(); position-- > 0;) {
                history.goTo(position);
                QVERIFY(bytesOf(history.current()->model) == files[position]);
            }
        }
        QCOMPARE_GE(accepted.size(), 17U);
    }

    void analysingWhatAnEditReachesGivesTheSameAsAnalysingAll() {
        int broken = 0;
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            Model model = parse(randomModel(random, 24))->model;
            for (const NodeId node : model.allNodes())
                model.rename(node, text("/part{}/op{}", node.index / 6, node.index));
            std::vector<VersionPtr> versions{makeVersion(model)};
            for (int step = 0; step < 12; ++step) {
                const Step next = randomStep(random, 24);
                // Now and then from an older version, as after an undo.
                const VersionPtr from = random() % 4 == 0 ? versions[random() % versions.size()] : versions.back();
                refusalOf([&] { versions.push_back(applyStep(from, next)); });
                QCOMPARE(findingsOf(*versions.back()), findingsOf(*makeVersion(versions.back()->model)));
                broken += versions.back()->analysis.problems.empty() ? 0 : 1;
            }
        }
        QVERIFY(broken > 50 && broken < 430);
    }

    void verificationNeverObjectsToAnEditThatKeepsItsPromise() {
        const RunWorker worker({});
        std::set<std::string> proven;
        for (unsigned seed = 0; seed < 80; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = parse(randomNetwork(random, 6));
            QCOMPARE(runtimeErrorOf(source->model), "");
            QCOMPARE(describeCounts(source->analysis.problems), "");
            const std::vector steps{randomHarmlessStep(random, 6)};
            VersionPtr result;
            if (refusalOf([&] { result = edited(source, steps); }) != "not refused")
                continue;
            const Verification found = verify(source, result, steps, worker.runtime());
            QVERIFY2(!found.isBad(), text("Seed {}, {}: {}", seed, steps.front().edit, found.reason).c_str());
            if (found.status != Verification::Status::Unverified)
                proven.insert(steps.front().edit);
        }
        QCOMPARE(proven.size(), 8U);
    }

    void verificationAndTheProblemsAgreeWithTheOracle() {
        const RunWorker worker({});
        std::map<std::string, int> answers;
        for (unsigned seed = 0; seed < 120; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = parse(randomNetwork(random, 6));
            const std::vector steps{randomRiskyStep(random, 6)};
            VersionPtr result;
            if (refusalOf([&] { result = applyStep(source, steps.front()); }) != "not refused")
                continue;
            const Verification found = verify(source, result, steps, worker.runtime());
            const std::string context = text("Seed {}, {}: {}", seed, steps.front().edit, found.reason);
            const bool runs =
                runtimeErrorOf(result->model, true).empty() && runtimeErrorOf(result->model, false).empty();
            QVERIFY2(found.fails != runs, context.c_str());
            QVERIFY2(!runs || !std::ranges::contains(result->analysis.problems, Severity::Error, &Problem::severity),
                     context.c_str());
            QVERIFY2(found.status != Verification::Status::Same || computeTheSame(source->model, result->model),
                     context.c_str());
            ++answers[found.fails ? "fails" : std::string(nameOf(found.status))];
        }
        QVERIFY(answers["fails"] >= 10 && answers["same"] >= 10 && answers["different"] >= 10);
        QCOMPARE(answers["unverified"], 0);
    }

    void everyOrderIsValidAndLowMemoryIsLowest() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random(seed);
            Model model = parse(randomModel(random, seed % 2 == 0 ? 12 : 150))->model;
            std::ranges::shuffle(model.editGraph(model.root).nodes, random);
            const Analysis analysis = analyze(model);
            const std::int64_t lowest = makeSchedule(model, analysis, model.root, {OrderKind::LowMemory}).peakBytes;
            for (const OrderName& order : orderNames()) {
                const Schedule schedule = makeSchedule(model, analysis, model.root, {order.kind});
                QCOMPARE_LE(lowest, schedule.peakBytes);
                std::set<NodeId> done{NodeId{}};
                for (const NodeId node : schedule.steps) {
                    QVERIFY(std::ranges::all_of(
                        readsOf(model, node), [&](ValueId read) { return done.contains(model.value(read).producer); }));
                    QVERIFY(done.insert(node).second);
                }
                QCOMPARE(schedule.steps.size(), model.graph(model.root).nodes.size());
            }
        }
    }

    void aLongChainNeedsNoDeepStack() {
        std::string nodes;
        for (int node = 100'000; node > 0; --node)
            nodes += text("v{} = Neg(v{}) ", node, node - 1);
        const VersionPtr version = edited(
            parse("g (float[2] v0) => (float[2] v100000) {" + nodes + "}"),
            R"([{"edit": "sort", "by": "low-memory"}, {"edit": "extract", "inputs": ["v99998"], "outputs": ["v100000"]}])");
        QCOMPARE(dump(version->model), "v99998 → v100000: v99999=Neg(v99998) v100000=Neg(v99999)");
    }
};

QTEST_GUILESS_MAIN(TestProperties)
#include "test_properties.moc"
