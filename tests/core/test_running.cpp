#include "core/debug/findings.h"
#include "core/debug/profile.h"
#include "core/debug/reproducer.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "core/runtime/stages.h"
#include "core/runtime/tensor_error.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_model.h"
#include "tests/support/running.h"

#include "core/debug/breakpoints.h"
#include <thread>

using namespace netwright;
using namespace netwright::test;
using namespace std::chrono_literals;

namespace {

const std::string chain = R"(g (float[n] x) => (float[n] y) <float two = {2}> {
    [double] a = Mul(x, two)  [square] b = Mul(a, a)  [negate] c = Neg(b)  [sum] y = Add(c, a) })";

const std::string nested = R"(g (float[n] x, int64 rounds) => (float[?] y) <float limit = {5}> {
    [loop] y = Loop<body = b (int64 i, bool go, float[?] s) => (bool more, float[?] next) {
        more = Identity(go)
        total = ReduceSum<keepdims = 0>(s)
        small = Less(total, limit)
        [choice] next = If<then_branch = t () => (float[?] grown) { grown = Concat<axis = 0>(s, x) },
                           else_branch = e () => (float[?] same) { same = Identity(s) }>(small)
    }>(rounds, , x) })";

const std::string called = R"(g (float[n] x) => (float[n] y) { [one] a = local.F(x)  [other] y = local.F(a) }
    <domain: "local", opset_import: ["" : 18]> F (p) => (r) { q = Add(p, p)  r = Neg(q) })";

const std::string endless = R"(g (bool go) => (bool y) {
    y = Loop<body = b (int64 i, bool c, bool s) => (bool d, bool t) { d = Identity(c)  t = Identity(s) }>(, go, go) })";

std::string resultOf(const VersionPtr& version, const Feed& feed, const RunOptions& options = {}) {
    return spell(runModel(RunWorker(options).runtime(), version->model, feed).begin()->second);
}

Trace traced(const std::string& syntax, const std::map<std::string, std::string>& typed,
             const RunOptions& options = {}) {
    const VersionPtr version = parse(syntax);
    return traceModel(RunWorker(options).runtime(), version, feedOf(version, typed));
}

std::string fetched(const Trace& trace, std::string_view address) {
    return spell(fetch(RunWorker({}).runtime(), trace, valueAt(trace.version, address)));
}

std::string nameOf(const Trace& trace, NodeId node) {
    return node ? trace.version->model.node(node).name : "none";
}

} // namespace

class TestRunning : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void floatsAreSummarisedAsDoublesAre() {
        std::vector<double> numbers(3 * 4096 + 5);
        for (const auto& [at, number] : std::views::enumerate(numbers))
            number = static_cast<double>(at * 7919 % 101 - 30);
        numbers[5000] = std::nan("");
        numbers[9001] = -HUGE_VAL;
        const auto figuresAs = [&](ElementType element) {
            const Summary all = summaryOf(Datum::of(makeTensor(element, {std::ssize(numbers)}, numbers)));
            return std::tuple(all.lowest, all.highest, all.sum, all.sumOfSquares, all.zeros, all.nans, all.infinities);
        };
        QCOMPARE(figuresAs(ElementType::Float32), figuresAs(ElementType::Float64));
    }

    void runsWholeInPartAndWithOverrides() {
        const VersionPtr version = parse(chain);
        Feed feed = feedOf(version, {{"x", "1, 2"}});
        QCOMPARE(resultOf(version, feed), "-2, -12");
        QCOMPARE(resultOf(version, feed, {.optimize = true}), "-2, -12");
        const Trace part = traceModel(RunWorker({}).runtime(), version, feed, std::array{valueAt(version, "b")});
        QCOMPARE(namesOf(version->model, part.nodes), "double square");
        QVERIFY(!part.summaryOf(valueAt(version, "c")));
        feed[valueAt(version, "b")] = feed.at(valueAt(version, "x"));
        QCOMPARE(resultOf(version, feed), "1, 2");
        QCOMPARE(fetched(traceModel(RunWorker({}).runtime(), version, feed), "y"), "1, 2");
    }

    void everyExampleRunsOnGeneratedInputs() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx", "local-functions.onnx",
                                 "join-1-preprocess.onnx"}) {
            const VersionPtr version = makeVersion(openModel(example(name)));
            const Trace trace = traceModel(RunWorker({}).runtime(), version, feedOf(version));
            QVERIFY2(!trace.failure && !reportNonFinite(trace).found(), name);
        }
    }

    void stagesOfAnySizeGiveTheSameValues() {
        const RunWorker whole({});
        const RunWorker tight({.budget = 40});
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random = seeded(seed);
            const VersionPtr version = parse(randomModel(random, 25));
            const Trace all = traceModel(whole.runtime(), version, feedOf(version));
            const Trace few = traceModel(tight.runtime(), version, feedOf(version));
            QVERIFY(!all.failure && !few.failure);
            QCOMPARE_LT(few.kept.size(), all.kept.size());
            for (const auto& [value, datum] : all.kept) {
                QCOMPARE(describe(*few.summaryOf(value)), describe(summaryOf(datum)));
                QCOMPARE(errorBetween(fetch(tight.runtime(), few, value), datum).absolute, 0);
            }
            for (const auto& [value, datum] : runModel(whole.runtime(), version->model, all.feed))
                QCOMPARE(errorBetween(fetch(whole.runtime(), all, value), datum).absolute, 0);
        }
    }

    void theBudgetHoldsWhenTheDataDecidesASize() {
        const VersionPtr version = parse(
            "g (float[1] x, int64[1] s) => (float[?] y) { a = Expand(x, s)  b = Neg(a)  c = Abs(b)  y = Exp(c) }");
        const RunWorker worker({.budget = 10'000});
        Stages stages(worker.runtime(), version, feedOf(version, {{"s", "1000"}}));
        while (!stages.isOver())
            QCOMPARE(stages.advance([](ValueId) { return false; }).size(), 1);
    }

    void sequencesCrossStages() {
        const Trace trace =
            traced(R"(g (float[n] x) => (float[?] y) { none = SequenceEmpty()  one = SequenceInsert(none, x)
            both = SequenceInsert(one, x)  y = ConcatFromSequence<axis = 0>(both) })",
                   {{"x", "1, 2"}}, {.budget = 0});
        QCOMPARE(fetched(trace, "y"), "1, 2, 1, 2");
        QCOMPARE(fetched(trace, "both"), "1, 2 | 1, 2");
    }

    void looksIntoBodiesAndFunctions() {
        const Trace loop = traced(nested, {{"x", "2"}, {"rounds", "3"}});
        QCOMPARE(fetched(loop, "total"), "2 | 4 | 6");
        QCOMPARE(fetched(loop, "grown"), "2, 2 | 2, 2, 2");
        QCOMPARE(fetched(loop, "same"), "2, 2, 2");
        QCOMPARE(fetched(traced(nested, {{"x", "2"}, {"rounds", "1"}}), "same"), "");
        QCOMPARE(fetched(traced(called, {{"x", "3"}}), "@local.F>q"), "6");
        QCOMPARE(fetched(traced(R"(g (float[n] x) => (float y) <float zero = {0}> { y = Scan<num_scan_inputs = 1,
            body = b (float s, float e) => (float t) { d = Add(e, e)  t = Add(s, d) }>(zero, x) })",
                                {{"x", "1, 2"}}),
                         "d"),
                 "2 | 4");
    }

    void weightsAreReadWhereverTheyAre() {
        const Folder folder;
        Model model = parse("g (float[1] x) => (float[1] y) { p = Mul(x, w)  y = ReduceSum(p) }")->model;
        model.addWeight(Addresses(model).value("w"),
                        makeTensor(ElementType::Float32, {1 << 16}, std::vector(1 << 16, 0.5)));
        // Each name moves the data by a byte, so that it lies at every alignment.
        for (const char* name : {"a", "ab", "abc", "abcd"}) {
            model.editGraph(model.root).name = name;
            const VersionPtr opened = makeVersion(openModel(folder.save("m.onnx", model)));
            QCOMPARE(resultOf(opened, feedOf(opened, {{"x", "2"}})), "65536");
            folder.save("m.onnx", parse(chain)->model);
            QCOMPARE(resultOf(opened, feedOf(opened, {{"x", "2"}})), "65536");
        }
    }

    void weightsTooLargeToSendGoThroughAFile() {
        constexpr std::int64_t count = 70'000'000;
        Model model = parse("g (int64[1] x) => (uint8[1] y) { y = Gather(w, x) }")->model;
        model.addWeight(Addresses(model).value("w"),
                        std::make_shared<const Tensor>(
                            Tensor{ElementType::UInt8, {count}, Blob(std::string(count - 1, 1) + '\7')}));
        const VersionPtr version = makeVersion(model);
        QCOMPARE(resultOf(version, feedOf(version, {{"x", "-1"}})), "7");
    }

    void aFailureNamesItsNodeAndInputs() {
        const std::string clash =
            "g (float[n] x, float[m] z) => (float[n] y) { a = Relu(x)  b = Neg(z)  [bad] c = Add(a, b)  y = Abs(c) }";
        const Trace trace = traced(clash, {{"x", "1, 2"}, {"z", "1, 2, 3"}});
        QCOMPARE(nameOf(trace, trace.failure->node), "bad");
        const QString message = "'bad' (Add) failed. Attempting to broadcast an axis by a dimension other than 1. 2 by "
                                "3. It reads 'a' (float32 2) and 'b' (float32 3).";
        QCOMPARE(trace.failure->what(), message);
        QCOMPARE(fetched(trace, "b"), "-1, -2, -3");
        QCOMPARE(refusalOf([&] { resultOf(trace.version, trace.feed); }), message);
    }

    void aFailureThatNamesNoNodeIsStillPinned() {
        const Trace unknown = traced(
            "g (float[n] x) => (float[n] y) { a = Relu(x)  b = Neg(a)  [odd] c = local.Nothing(b)  y = Abs(c) }", {});
        QCOMPARE(nameOf(unknown, unknown.failure->node), "odd");
        const Trace tooNew =
            traced(R"(<ir_version: 9, opset_import: ["" : 99]> g (float[n] x) => (float[n] y) { y = Relu(x) })", {});
        QCOMPARE(nameOf(tooNew, tooNew.failure->node), "none");
        QVERIFY_CONTAINS(tooNew.failure->what(), "cannot load the model");
    }

    void aLostWorkerGivesAMessage() {
        const VersionPtr version = parse(chain);
        const auto lossBy = [&](const char* script) {
            return refusalOf(
                [&] { resultOf(version, feedOf(version), {.program = "/bin/sh", .arguments = {"-c", script}}); });
        };
        QVERIFY_CONTAINS(lossBy("kill -SEGV $$"), "ONNX Runtime crashed");
        QVERIFY_CONTAINS(lossBy("kill -KILL $$"), "memory ran out");
        QVERIFY_CONTAINS(refusalOf([&] { resultOf(version, feedOf(version), {.program = "/no/such/program"}); }),
                         "cannot be started");
    }

    void aValueTooLargeForMemoryGivesAMessage() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("The sanitizers end a program whose operator new fails");
#endif
        const Trace greedy =
            traced("g (int64[1] x) => (float[?] y) { [fill] y = ConstantOfShape(x) }", {{"x", "1000000000000000"}});
        QVERIFY_CONTAINS(greedy.failure->what(), "'fill' (ConstantOfShape) failed. There is not enough memory.");
    }

    void anEndlessRunIsStoppedOrCancelled() {
        const VersionPtr version = parse(endless);
        QVERIFY_CONTAINS(refusalOf([&] { resultOf(version, feedOf(version), {.timeLimit = 300ms}); }),
                         "no answer in 0.3 s");
        std::stop_source source;
        const std::jthread canceller([&] {
            std::this_thread::sleep_for(200ms);
            source.request_stop();
        });
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, runModel(RunWorker({}, source.get_token()).runtime(), version->model, feedOf(version)));
    }

    void findsAnOverflowAndItsPath() {
        const Trace trace = traced(R"(g (float16[n] x) => (float16[n] y, float16[n] z) {
            [fine] a = Neg(x)  [square] b = Mul(a, a)  [tame] z = Tanh(b)  [move] c = Identity(b)  [nan] y = Sub(c, c) })",
                                   {{"x", "1, 300"}});
        const NonFiniteReport nonFinite = reportNonFinite(trace);
        QCOMPARE(nameOf(trace, nonFinite.firstNonFinite.node), "square");
        QCOMPARE(nameOf(trace, nonFinite.firstNan.node), "nan");
        QCOMPARE(namesOf(trace.version->model, nonFinite.path), "square move nan");
        QCOMPARE(describe(nonFinite, trace),
                 "'square' (Mul) makes 1 Inf from finite inputs. The largest float16 is 65,504. It "
                 "spreads to 2 more nodes and reaches an output.");

        const Folder folder;
        // A file of the user's has the usual name, and the reproducer's own is used again.
        folder.write("small.inputs.npz", "mine");
        for (int time = 0; time < 2; ++time)
            writeFiles(planReproducer(RunWorker({}).runtime(), trace, nonFinite.culprit.node, folder / "small.onnx"));
        QCOMPARE(folder.listing(), "small.inputs-2.npz small.inputs.npz small.onnx");
        QCOMPARE(contentOf(folder / "small.inputs.npz"), "mine");
        const Path inputs = folder / "small.inputs-2.npz";
        const VersionPtr small = makeVersion(openModel(folder / "small.onnx"));
        QCOMPARE(inputsFileOf(small->model, folder / "small.onnx"), inputs);
        QCOMPARE(dump(small->model), "a → b: b=Mul(a,a)");
        QCOMPARE(resultOf(small, makeFeed(small->model, {readData(inputs), false})), "1, inf");
    }

    void findsTheOverflowOfTheExample() {
        const VersionPtr version = makeVersion(openModel(example("fp16-overflow.onnx")));
        const Trace trace = traceModel(RunWorker({}).runtime(), version, feedOf(version));
        QCOMPARE(nameOf(trace, reportNonFinite(trace).culprit.node), "/model/layers.2/self_attn/v_proj/MatMul");
    }

    void masksAreNotToBlame() {
        const std::string masked = R"(g (float[n] x) => (float[n] y) { sizes = Shape(x)
            [mask] m = ConstantOfShape<value = float[1] {-inf}>(sizes)  [apply] a = Add(x, m)  [soften] y = Exp(a) })";
        QVERIFY(!reportNonFinite(traced(masked, {})).found());
        const Trace late = traced(
            "g (float[n] x) => (float[n] y) { [early] a = Log(x)  b = Exp(a)  [late] y = Div(b, b) }", {{"x", "0"}});
        QCOMPARE(nameOf(late, reportNonFinite(late).firstNonFinite.node), "early");
        QCOMPARE(nameOf(late, reportNonFinite(late).culprit.node), "late");
        const Trace given = traced(chain, {{"x", "nan"}});
        QVERIFY(!reportNonFinite(given).firstNonFinite);
        QCOMPARE(reportNonFinite(given).source, valueAt(given.version, "x"));
    }

    void saysWhenLookingChangesTheResults() {
        // On its own, the runtime keeps the square in 32 bits, where it fits.
        const Trace trace =
            traced("g (float16[n] x) => (float16[n] y) { a = Mul(x, x)  y = Sqrt(a) }", {{"x", "300"}}, {.budget = 0});
        QCOMPARE(fetched(trace, "y"), "inf");
        QCOMPARE(resultOf(trace.version, trace.feed), "300");
        QVERIFY_CONTAINS(describeDisturbance(trace).c_str(), "other numbers for 'y'");
        QCOMPARE(describeDisturbance(traced(chain, {})), "");
    }

    void breakpointsHitWhereAConditionStarts() {
        const Trace trace = traced(chain, {{"x", "5"}});
        const auto hits = [&](const Breakpoints& set) {
            std::vector<NodeId> nodes = trace.nodes;
            std::erase_if(nodes, [&](NodeId node) { return set.hitAt(&trace, node).empty(); });
            return namesOf(trace.version->model, nodes);
        };
        QCOMPARE(hits({.magnitudeAbove = 50}), "square");
        QCOMPARE(hits({.magnitudeAbove = 1}), "double");
        QCOMPARE(hits({.nodes = {trace.nodes.back()}, .onNonFinite = true}), "sum");
    }

    void profilesCallsAndBodies() {
        for (const auto& [syntax, order] : {std::pair(called, "one other"), std::pair(nested, "loop")}) {
            const VersionPtr version = parse(syntax);
            const Profile profile = profileModel(RunWorker({}).runtime(), version, feedOf(version));
            QCOMPARE(namesOf(version->model, profile.order), order);
            QVERIFY(profile.added.empty());
            QCOMPARE(profile.of(profile.order), profile.total);
            QCOMPARE(profile.byCall.size(), syntax == called ? 4 : 0);
        }
    }

    void profilesWhatTheRuntimeExpandsOrCannotRecord() {
        const auto profileOf = [](const Model& model, const std::map<std::string, std::string>& typed) {
            const VersionPtr version = makeVersion(model);
            return profileModel(RunWorker({}).runtime(), version, feedOf(version, typed));
        };
        Model model = parse("g (float16[64] x) => (float16[64] y) { [mish] a = Mish(x)  [exp] y = Exp(a) }")->model;
        model.rename(Addresses(model).value("a"), text("a {0}quoted{0} \\ name", '"'));
        QCOMPARE(namesOf(model, profileOf(model, {}).order), "mish exp");

        const Model loop = parse(nested)->model;
        const Profile brief = profileOf(loop, {{"x", "2"}, {"rounds", "1"}});
        const auto timeOf = [&](const Profile& profile, const char* value) {
            return profile.microseconds.at(loop.value(Addresses(loop).value(value)).producer.index);
        };
        QVERIFY(timeOf(brief, "grown") >= 0 && std::isnan(timeOf(brief, "same")));
        const Profile whole = profileOf(loop, {{"x", "2"}, {"rounds", "31000"}});
        QCOMPARE(namesOf(loop, whole.timedWhole), "loop");
        QVERIFY(timeOf(whole, "y") > 0 && std::isnan(timeOf(whole, "grown")));
        QCOMPARE(humanTime(timeOf(whole, "grown")), "unknown");
    }

    void customOperatorsAreLoadedOnlyWhenNamed() {
        const VersionPtr version = parse(R"(<ir_version: 9, opset_import: ["" : 18, "test" : 1]>
            g (float[n] x) => (float[n] y) { a = test.Triple(x)  y = Neg(a) })");
        const Feed feed = feedOf(version, {{"x", "1, 2"}});
        QVERIFY_CONTAINS(refusalOf([&] { resultOf(version, feed); }), "not a registered function");
        const RunOptions options{.libraries = {CUSTOM_OPERATORS}};
        QCOMPARE(resultOf(version, feed, options), "-3, -6");
        QCOMPARE(fetched(traceModel(RunWorker(options).runtime(), version, feed), "a"), "3, 6");
        QVERIFY_CONTAINS(refusalOf([&] { resultOf(version, feed, {.libraries = {"libm.so.6"}}); }), "no library");
    }
};

QTEST_GUILESS_MAIN(TestRunning)
#include "test_running.moc"
