// ONNX Runtime judges whether each sample gets what it gets alone.

#include "core/recipes/action.h"
#include "core/workers/run_worker.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

#include <numeric>
#include <random>

using namespace netwright;
using namespace netwright::test;

namespace {

Step settingBatch(const std::string& size, const std::vector<std::string>& inputs = {}) {
    Step step{"set_batch", {{"size", size}}};
    if (!inputs.empty())
        step.arguments["inputs"] = inputs;
    return step;
}

/// The verification's reason.
QString verifiedBatch(const VersionPtr& version, const Step& step) {
    const RunWorker worker({});
    const ActionOptions options{.runtime = &worker.runtime(), .verification = VerificationOptions{}};
    return QString::fromStdString(perform(version, {{step}, true}, options).verification.reason);
}

/// Reshapes, transpositions and operators along one axis, on a batch of 1 that is written into every target.
std::string randomLayouts(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<int> shape{1, 2, 3, 4};
    std::string nodes;
    constexpr int length = 6;
    for (int step = 1; step <= length; ++step) {
        const std::size_t axis = random() % shape.size();
        if (const auto kind = random() % 4; kind == 0) {
            nodes += text("v{} = Softmax<axis = {}>(v{})\n", step, axis, step - 1);
        } else if (kind == 1) {
            std::vector<std::size_t> order(shape.size());
            std::ranges::iota(order, 0);
            std::swap(order[axis], order.back());
            std::swap(shape[axis], shape.back());
            nodes += text("v{} = Transpose<perm = {}>(v{})\n", step, std::format("{}", order), step - 1);
        } else {
            std::vector<int> factors{2, 2, 2, 3};
            std::ranges::shuffle(factors, random);
            shape.assign(1 + random() % 4, 1);
            for (const int factor : factors)
                shape[random() % shape.size()] *= factor;
            nodes += text("s{0} = Constant<value_ints = {1}>()  v{0} = Reshape(v{2}, s{0})\n", step,
                          std::format("{}", shape), step - 1);
        }
    }
    return text("g (float[1,2,3,4] v0) => (float{} v{}) {{ {} }}", std::format("{}", shape), length, nodes);
}

} // namespace

class TestBatch : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachSampleGetsItsOwnResult_data() {
        QTest::addColumn<std::string>("graph");
        QTest::addColumn<std::string>("result");
        const auto add = [](const char* name, const std::string& graph, const std::string& result) {
            QTest::newRow(name) << graph << result;
        };
        const std::string cell = someWeight("w", {1, 8, 3}) + ", " + someWeight("r", {1, 8, 2});
        add("a stored state",
            text(R"(g (float[1,4,3] x) => (float[1,1,2] y) <{}, float[1,1,2] h = {{1, 2}}> {{
            t = Transpose<perm = [1,0,2]>(x)  all, last = LSTM<hidden_size = 2>(t, w, r, , , h, h)
            y = Transpose<perm = [1,0,2]>(last) }})",
                 cell),
            "n×1×2");
        add("a state that is an input",
            text(R"(g (float[1,4,3] x, float[2,1,2] state) => (float[1,1,2] y) <{}> {{
            t = Transpose<perm = [1,0,2]>(x)  h, c = Split<num_outputs = 2>(state)
            all, y = LSTM<hidden_size = 2>(t, w, r, , , h, c) }})",
                 cell),
            "1×n×2");
        add("a flattening of everything",
            text(R"(g (float[1,2,3] x) => (float[1,4] y) <{}> {{
            row = Flatten<axis = 0>(x)  y = Gemm(row, w) }})",
                 someWeight("w", {6, 4})),
            "n×4");
        add("a slice that ends at the old size",
            R"(g (float[1,4] x) => (float[1,2] y) <int64[2] s = {0, 1}, int64[2] e = {1, 3}> {
            y = Slice(x, s, e) })",
            "n×2");
        add("a detector's head",
            R"(g (float[1,6,2,2] x) => (float[1,8,3] y) <int64[5] a = {1, 2, 3, 2, 2}, int64[3] b = {1, -1, 3}> {
            p = Reshape(x, a)  q = Transpose<perm = [0,1,3,4,2]>(p)  y = Reshape(q, b) })",
            "n×8×3");
        add("windows with a mask for each",
            text(R"(g (float[1,4,2] x) => (float[1,4,2] y)
            <int64[3] windows = {{2, 2, 2}}, int64[3] whole = {{1, 4, 2}}, {}> {{
            p = Reshape(x, windows)  q = Add(p, mask)  s = Softmax<axis = 1>(q)  y = Reshape(s, whole) }})",
                 someWeight("mask", {2, 2, 2})),
            "n×4×2");
        add("heads that are merged with the batch",
            text(R"(g (float[1,3,4] x) => (float[1,3,4] y)
            <int64[3] heads = {{3, 2, 2}}, int64[2] rows = {{3, 4}}, int64[3] back = {{3, 1, 4}}, {}> {{
            t = Transpose<perm = [1,0,2]>(x)  h = Reshape(t, heads)  s = Softmax<axis = 0>(h)  f = Reshape(s, rows)
            m = Gemm(f, w)  b = Reshape(m, back)  y = Transpose<perm = [1,0,2]>(b) }})",
                 someWeight("w", {4, 4})),
            "n×3×4");
        add("a target that is computed", R"(g (float[1,length,4] x) => (float[1,length,2,2] y)
            <int64[1] one = {1}, int64[2] rest = {2, 2}, int64[2] flat = {-1, 4}> {
            l = Shape<start = 1, end = 2>(x)  to = Concat<axis = 0>(one, l, rest)  f = Reshape(x, flat)  y = Reshape(f, to) })",
            "n×length×2×2");
        add("a graph that reads its batch size", R"(g (float[1,2,2] x) => (float[1,3,2] y) <int64[2] rest = {1, 2}> {
            b = Shape<end = 1>(x)  s = Concat<axis = 0>(b, rest)  z = ConstantOfShape(s)  y = Concat<axis = 1>(z, x) })",
            "n×3×2");
        add("a squeeze of all ones", "g (float[1,3,1] x) => (float[3] y) { s = Squeeze(x)  y = Relu(s) }", "n×3");
        add("a loop that starts from zeros",
            R"(g (float[1,2] x) => (float[1,2] y) <int64 rounds = {3}, float[1,2] zeros = {0, 0}> {
            y = Loop(rounds, , zeros) <body = b (int64 i, bool c, float[1,2] v) => (bool d, float[1,2] w) { d = Identity(c)  w = Add(v, x) }> })",
            "n×2");
        add("a constant that each call sets", R"(g (float[1,8] x) => (float[1,8] y) {
            u = local.F<groups = [1,2,4]>(x)  y = local.F<groups = [1,4,2]>(u) }
            <domain: "local", opset_import: ["" : 18]> F <groups> (a) => (b) { s = Constant<value_ints: ints = @groups>()
            r = Reshape(a, s)  p = Softmax(r)  flat = Constant<value_ints = [1,8]>()  b = Reshape(p, flat) })",
            "n×8");
        add("a batch of 2 with a token for each", R"(g (float[2,1,2] x) => (float[2,4] y)
            <float[2,1,2] token = {1, 2, 1, 2}, int64[2] flat = {2, 4}> { c = Concat<axis = 1>(token, x)  y = Reshape(c, flat) })",
            "n×4");
    }

    void eachSampleGetsItsOwnResult() {
        QFETCH(const std::string, graph);
        QFETCH(const std::string, result);
        const VersionPtr version = parse(graph);
        for (const char* size : {"n", "5"})
            QVERIFY_CONTAINS(verifiedBatch(version, settingBatch(size)),
                             "Each sample of a batch gives what it gives by itself");
        const VersionPtr open = edited(version, {settingBatch("n")});
        QCOMPARE(describe(open->model.value(open->model.graph(open->model.root).outputs[0].value).declared),
                 "float32 " + result);
        QCOMPARE(describeCounts(open->analysis.problems), "");
        QVERIFY_CONTAINS(verifiedBatch(edited(version, {settingBatch("5")}), settingBatch("3")),
                         "Each sample of a batch");
    }

    void mixingIsRefusedAtItsNode_data() {
        QTest::addColumn<std::string>("nodes");
        QTest::addColumn<QString>("reason");
        const auto add = [](const char* name, const std::string& nodes, const QString& reason) {
            QTest::newRow(name) << nodes << reason;
        };
        add("a mean of all", "m = Relu(x)  [it] y = ReduceMean(m)", "would mix the samples");
        add("sample 0 for all", "[it] y = Gather(x, zero)", "would mix the samples");
        add("stored indices", "i = Constant<value = int64[1,1] {0}>()  [it] y = ScatterND(x, i, x)",
            "would mix the samples");
        add("one scale for all", "[it] q, y, z = DynamicQuantizeLinear(x)", "would mix the samples");
        add("the batch size as a number", "s = Size(x)  f = Cast<to = 1>(s)  [it] y = Div(x, f)", "another batch size");
        add("an operator that is not known", "[it] y = local.Plugin(x)", "nothing is known");
        add("a condition for each sample", R"(m = ReduceMax(x, one)  c = Cast<to = 9>(m)
            [it] y = If(c) <then_branch = t () => (p) { p = Neg(x) }, else_branch = e () => (q) { q = Abs(x) }>)",
            "takes one 'c' for all samples");
    }

    void mixingIsRefusedAtItsNode() {
        QFETCH(const std::string, nodes);
        QFETCH(const QString, reason);
        const VersionPtr version =
            parse(text("g (float[1,4] x) => (y) <int64[1] zero = {{0}}, int64[1] one = {{1}}> {{ {} }}", nodes));
        const QString refusal = refusalOf([&] { edited(version, {settingBatch("n")}); });
        QVERIFY_CONTAINS(refusal, "Node 'it'");
        QVERIFY_CONTAINS(refusal, reason);
    }

    void namedInputsMayHaveTheBatchOnAnyAxis() {
        const VersionPtr version = parse(text(R"(g (float[1,4,3] x, float[1,1,2] h) => (float[1,1,2] y) <{}, {}> {{
            t = Transpose<perm = [1,0,2]>(x)  all, y = RNN<hidden_size = 2>(t, w, r, , , h) }})",
                                              someWeight("w", {1, 2, 3}), someWeight("r", {1, 2, 2})));
        QVERIFY_CONTAINS(refusalOf([&] { edited(version, {settingBatch("n")}); }),
                         "name those that have one in 'inputs'");
        QCOMPARE(typeOf(edited(version, {settingBatch("n", {"x", "h"})}), "h"), "float32 1×n×2");
        QCOMPARE(typeOf(edited(version, {settingBatch("n", {"x"})}), "h"), "float32 1×1×2");
        QVERIFY_CONTAINS(verifiedBatch(version, settingBatch("n", {"x", "h"})),
                         "Each sample of a batch gives what it gives by itself");
    }

    void aBatchThatWasOpenedByHandIsMended() {
        const VersionPtr version =
            parse("g (float[n,2,2] x) => (float[n,4] y) <int64[2] s = {1, 4}> { y = Reshape(x, s) }");
        QCOMPARE(describeCounts(version->analysis.problems), "1 warning");
        const VersionPtr mended = edited(version, {settingBatch("n")});
        QCOMPARE(describeCounts(mended->analysis.problems), "");
        QCOMPARE(outputShapes(mended->model, {{"n", 3}}).front(), (std::vector<std::int64_t>{3, 4}));
    }

    void randomLayoutsAreRightOrRefused() {
        int right = 0;
        constexpr unsigned count = 60;
        for (unsigned seed = 0; seed < count; ++seed) {
            const std::string graph = randomLayouts(seed);
            QString answer;
            if (refusalOf([&] { answer = verifiedBatch(parse(graph), settingBatch("n")); }) != "not refused")
                continue;
            QVERIFY2(answer.contains("Each sample of a batch gives what it gives by itself"),
                     qPrintable(answer + "\n" + graph.c_str()));
            ++right;
        }
        QCOMPARE_GE(right, count / 2);
    }
};

QTEST_GUILESS_MAIN(TestBatch)
#include "test_batch.moc"
