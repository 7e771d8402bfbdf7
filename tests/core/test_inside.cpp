#include "core/debug/breakpoints.h"
#include "core/debug/chosen_place.h"
#include "core/debug/findings.h"
#include "core/debug/reduction.h"
#include "core/debug/reproducer.h"
#include "core/formats/open.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/comparison.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// Counts down from x, and takes the root of each number in a function. A comparison hides the NaN.
const std::string countdown = R"(g (float[1] x, int64 rounds) => (float[1] y, bool[?,1] seen) <float one = {1}> {
    [loop] y, seen = Loop<body = b (int64 i, bool go, float[1] v) => (bool go, float[1] w, bool[1] big) {
        [less] w = Sub(v, one)  [safe] a = local.Root(x)  [risky] r = local.Root(w)  big = Greater(r, a) }>(rounds, , x) }
    <domain: "local", opset_import: ["" : 18]> Root (p) => (q) { [root] q = Sqrt(p) })";

const std::string branching = R"(g (float[1] x, int64 rounds) => (float[1] y) <int64 one = {1}> {
    [loop] y = Loop<body = b (int64 i, bool go, float[1] v) => (bool go, float[1] w) {
        first = Less(i, one)
        w = If<then_branch = t () => (float[1] up) { up = Add(v, v) },
               else_branch = e () => (float[1] item) { at = Add(i, one)  [pick] picked = Gather(v, at)  item = Add(v, picked) }>(first)
    }>(rounds, , x) })";

Trace traced(const std::string& syntax, const std::map<std::string, std::string>& typed,
             const RunOptions& options = {}) {
    const VersionPtr version = parse(syntax);
    return traceModel(RunWorker(options).runtime(), version, feedOf(version, typed));
}

std::string spell(const Trace& trace, const Spot& spot) {
    return spot ? mentionAt(spot.node, spot.place, trace.version->model) : "none";
}

std::string culpritOf(const std::string& syntax, const std::map<std::string, std::string>& typed) {
    const Trace trace = traced(syntax, typed);
    return trace.failure ? trace.failure->what() : spell(trace, reportNonFinite(trace).culprit);
}

std::string fetched(const Trace& trace, std::string_view address, const When& when = {}) {
    return test::spell(fetch(RunWorker({}).runtime(), trace, valueAt(trace.version, address), when));
}

} // namespace

class TestInside : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFindingNamesItsIterationAndItsCall() {
        const Trace trace = traced(countdown, {{"x", "2.5"}, {"rounds", "5"}});
        const NonFiniteReport found = reportNonFinite(trace);
        QCOMPARE(describe(found, trace),
                 "'root' (Sqrt), in the call 'risky' (Root), in the 3rd iteration of 'loop' (Loop), makes 1 NaN from "
                 "finite inputs. No other node is affected.");
        const Folder folder;
        writeFiles(
            planReproducer(RunWorker({}).runtime(), trace, found.culprit.node, folder / "m.onnx", found.culprit.place));
        QCOMPARE(dump(openModel(folder / "m.onnx")), "p → q: q=Sqrt(p)");
        QCOMPARE(test::spell(readData(folder / "m.inputs.npz").at(0).second), "-0.5");
    }

    void aLongLoopKeepsItsFirstNanWithinTheBudget() {
        const Trace trace = traced(countdown, {{"x", "12344.5"}, {"rounds", "20000"}}, {.budget = 4'000'000});
        QCOMPARE(whenOf(reportNonFinite(trace).culprit.place).iterations, std::vector<std::int64_t>{12344});
        QCOMPARE_LT(trace.inside.visits.size(), 1000);
        const ValueId counter = valueAt(trace.version, "w");
        QCOMPARE(trace.summaryOf(counter)->count, 20000);
        QCOMPARE(trace.placesOf(trace.version->model.value(counter).graph).back().back().iteration, 19999);
        QCOMPARE(fetched(trace, "w", {{12001}}), "342.5");
    }

    void watchingChangesNoResult() {
        const RunWorker worker({});
        for (const char* name : {"loop-if-nested.onnx", "local-functions.onnx", "loop-nan.onnxtxt"}) {
            const VersionPtr version = makeVersion(openModel(example(name)));
            const Trace trace = traceModel(worker.runtime(), version, feedOf(version));
            QCOMPARE(trace.watched.size(), version->model.allGraphs().size() - 1);
            for (const auto& [value, datum] : runModel(worker.runtime(), version->model, trace.feed))
                QCOMPARE(errorBetween(*trace.datumOf(value), datum).absolute, 0);
        }
        QCOMPARE(traced(countdown, {{"rounds", "0"}}).kept.rbegin()->second.tensor->sizes.back(), 1);
    }

    void overridesAndBreakpointsHoldAtOnePlace() {
        const VersionPtr version = parse(countdown);
        Feed feed = feedOf(version, {{"x", "9"}, {"rounds", "4"}});
        const ValueId counter = valueAt(version, "w");
        feed[counter] = Datum::of(makeTensor(ElementType::Float32, {1}, std::array{100.0}));
        const Trace trace = traceModel(RunWorker({}).runtime(), version, feed, {}, {.onlyAt = {{counter, {{1}}}}});
        QCOMPARE(fetched(trace, "w"), "8 | 100 | 99 | 98");
        QCOMPARE(fetched(trace, "@local.Root>p", {{1}, {Addresses(version->model).node("risky")}}), "100");

        const Breakpoints set{.nodes = {version->model.value(counter).producer}, .onlyAt = {{2}}};
        const Spot hit = set.nextHit(trace).value().spot;
        QCOMPARE(spell(trace, hit), "'less' (Sub), in the 3rd iteration of 'loop' (Loop),");
        QVERIFY(!set.nextHit(trace, hit));
    }

    void aFailureNamesTheInnerNode() {
        const Trace trace = traced(branching, {{"x", "1"}, {"rounds", "3"}});
        QCOMPARE(trace.version->model.node(trace.failure->inner).name, "pick");
        QVERIFY_CONTAINS(trace.failure->what(), "in the 2nd iteration of 'loop' (Loop), failed.");
        QVERIFY_CONTAINS(trace.failure->what(), "It reads 'v' (float32 1 = 2) and 'at' (int64 scalar = 2).");
        QCOMPARE(fetched(trace, "at"), "2");
        const Folder folder;
        writeFiles(planReducedFailure(RunWorker({}).runtime(), trace, folder / "m.onnx"));
        QCOMPARE(folder.listing(), "m.inputs.npz m.onnx");
        QCOMPARE(dump(openModel(folder / "m.onnx")), "v,at → picked: picked=Gather(v,at)");
    }

    void choosingACallKeepsTheIteration() {
        const auto trace = std::make_shared<const Trace>(traced(countdown, {{"x", "9"}, {"rounds", "4"}}));
        const Model& model = trace->version->model;
        const auto callOf = [&](const char* value) { return model.value(valueAt(trace->version, value)).producer; };
        ChosenPlace chosen(trace, {});
        chosen.choose({std::from_range, chosen.placesOf(model.node(callOf("r")).graph)[2]});
        QVERIFY(chosen.chooseCall(callOf("r")));
        QCOMPARE(describe(chosen.place(), model), "in the call 'risky' (Root), in the 3rd iteration of 'loop' (Loop)");
        QVERIFY(!chosen.chooseCall(callOf("r")) && !chosen.chooseCall(callOf("w")));
        QVERIFY(chosen.chooseCall(callOf("a")));
        QCOMPARE(describe(chosen.place(), model), "in the call 'safe' (Root), in the 3rd iteration of 'loop' (Loop)");
    }

    void branchesThatDidNotRunAreIdle() {
        const auto trace =
            std::make_shared<const Trace>(traced(replaced(branching, "Add(i, one)", "Sub(i, i)"), {{"rounds", "3"}}));
        const auto graphOf = [&](const char* value) {
            return trace->version->model.value(valueAt(trace->version, value)).graph;
        };
        ChosenPlace chosen(trace, {});
        QVERIFY(!chosen.isIdle(graphOf("up")) && !chosen.isIdle(graphOf("item")));
        chosen.choose({std::from_range, chosen.placesOf(graphOf("first"))[2]});
        QVERIFY(chosen.isIdle(graphOf("up")) && !chosen.isIdle(graphOf("item")));
        QCOMPARE(chosen.placeIn(graphOf("item")).front().iteration, 2);
    }

    void aMaskIsNoFaultButAnOverflowBesideItIs() {
        const std::string masked = R"(g (float[2] x) => (float[2] y) <float[2] low = {0, -3e38}> {
            [mask] m = Add(low, low)  [apply] s = Add(x, m)  [last] y = Softmax(s) })";
        QCOMPARE(culpritOf(masked, {}), "none");
        QCOMPARE(culpritOf(replaced(masked, "{0,", "{-3e38,"), {}), "'last' (Softmax)");
        QCOMPARE(culpritOf(replaced(masked, "Softmax", "Neg"), {}), "'mask' (Add)");
        const std::string beside =
            "g (float[2] x) => (float[2] y) <float[2] m = {0, -inf}> { s = Add(x, m)  [grow] y = Exp(s) }";
        QCOMPARE(culpritOf(beside, {{"x", "1, 1"}}), "none");
        QCOMPARE(culpritOf(beside, {{"x", "100, 100"}}), "'grow' (Exp)");
        QCOMPARE(culpritOf("g (float16[2] x, float16[2] z) => (float16[2] y) { [score] s = Mul(x, z)  y = Softmax(s) }",
                           {{"x", "1, -300"}, {"z", "300, 300"}}),
                 "'score' (Mul)");
    }

    void halvesAreRoundedAsDeclared() {
        const auto resultOf = [](const std::string& syntax, const std::string& numbers) {
            const VersionPtr version = parse(syntax);
            return test::spell(
                runModel(RunWorker({.asDeclared = true}).runtime(), version->model, feedOf(version, {{"x", numbers}}))
                    .begin()
                    ->second);
        };
        QCOMPARE(resultOf("g (float16[1] x) => (float16[1] y) { a = Mul(x, x)  y = Sqrt(a) }", "300"), "inf");
        QCOMPARE(resultOf(R"(g (float16[1] x) => (float16[1] y) { y = local.F(x) }
            <domain: "local", opset_import: ["" : 18]> F (p) => (q) { a = Mul(p, p)  q = Sqrt(a) })",
                          "300"),
                 "inf");
        // 17 × 17 is 289, which bfloat16 rounds to 288.
        QCOMPARE(resultOf("g (bfloat16[1] x) => (bfloat16[1] y) { a = Mul(x, x)  b = Sub(a, x)  y = Sub(b, a) }", "17"),
                 "-16");
    }

    void aComparisonFindsTheIteration() {
        const VersionPtr first = parse(countdown);
        const VersionPtr second = parse(replaced(countdown, "q = Sqrt(p)", "m = Abs(p)  q = Sqrt(m)"));
        const Feed feed = feedOf(first, {{"x", "2.5"}, {"rounds", "5"}});
        const InputPlan plan{{{"x", feed.begin()->second}, {"rounds", feed.rbegin()->second}}};
        const Comparison found =
            compareRuns(RunWorker({}).runtime(), first, second, diffModels(first->model, second->model).values, plan);
        QVERIFY_CONTAINS(describeDivergence(first->model, found.errors, usualTolerance).c_str(),
                         "at 'root' (Sqrt), in the call 'risky' (Root), in the 3rd iteration");
    }
};

QTEST_GUILESS_MAIN(TestInside)
#include "test_inside.moc"
