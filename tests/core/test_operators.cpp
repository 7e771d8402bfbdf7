// Odd corners of operators and opsets, with ONNX Runtime as the judge.

#include "core/analysis/query/cost.h"
#include "core/analysis/query/summary.h"
#include "core/analysis/schedule/schedule.h"
#include "core/runtime/trace.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

Cost totalOf(const VersionPtr& version) {
    return Costs(version, {}).of(version->model.graph(version->model.root).nodes);
}

std::string firstResultOf(const VersionPtr& version, const std::map<std::string, std::string>& typed = {},
                          const RunOptions& options = {}) {
    const ValueId output = version->model.graph(version->model.root).outputs.front().value;
    return spell(runModel(RunWorker(options).runtime(), version->model, feedOf(version, typed)).at(output));
}

VersionPtr converted(const VersionPtr& version, int opset) {
    return afterSteps(version, text("{{'edit': 'convert_opset', 'to': {}}}", opset));
}

} // namespace

class TestOperators : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void shapesAreTheRuntimes_data() {
        QTest::addColumn<std::string>("graph");
        const auto add = [](const char* name, const char* inputs, const char* node, const std::string& weights = "") {
            QTest::newRow(name) << text("g ({}) => (y) <float s = {{0.1}}, uint8 z = {{128}}{}{}> {{ {} }}", inputs,
                                        weights.empty() ? "" : ", ", weights, node);
        };
        add("a window in the padding", "float[1,1,5,5] x",
            "y = MaxPool<kernel_shape = [2,2], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1>(x)");
        add("a scale in float32", "float[1,1,10,10] x", "y = Resize(x, , k)", "float[4] k = {1, 1, 0.7, 0.7}");
        add("a range in float32", "float[1] x", "y = Range(a, b, c)", "float a = {0}, float b = {1}, float c = {0.04}");
        add("backwards to the end", "float[5] x", "y = Slice(x, m, e, a, m)",
            "int64[1] m = {-1}, int64[1] e = {9223372036854775807}, int64[1] a = {0}");
        add("an implied Einsum", "float[2,3,4] a, float[1,4,5] b", R"(y = Einsum<equation = "...ij, ...jk">(a, b))");
        add("QLinearAdd", "uint8[2,1,3] a, uint8[4,1] b", "y = com.microsoft.QLinearAdd(a, s, z, b, s, z, s, z)");
        add("QLinearConcat", "uint8[2,1] a, uint8[2,3] b",
            "y = com.microsoft.QLinearConcat<axis = 1>(s, z, a, s, z, b, s, z)");
        add("QLinearGlobalAveragePool", "uint8[1,4,4,3] x",
            "y = com.microsoft.QLinearGlobalAveragePool<channels_last = 1>(x, s, z, s, z)");
        add("QLinearAveragePool", "uint8[1,3,5,5] x",
            "y = com.microsoft.QLinearAveragePool<kernel_shape = [2,2], strides = [2,2]>(x, s, z, s, z)");
        add("QGemm", "uint8[2,3] a, uint8[4,3] b", "y = com.microsoft.QGemm<transB = 1>(a, s, z, b, s, z)");
        add("FusedMatMul", "float[3,2,4] a, float[2,5,4] b",
            "y = com.microsoft.FusedMatMul<transBatchA = 1, transB = 1>(a, b)");
        add("MatMulIntegerToFloat", "uint8[2,3] a, uint8[3,4] b", "y = com.microsoft.MatMulIntegerToFloat(a, b, s, s)");
        add("Attention's cache", "float[2,3,4] x, float[4,12] w, float[12] b, float[2,2,2,5,2] past",
            "r, y = com.microsoft.Attention<num_heads = 2>(x, w, b, , past)");
        add("MultiHeadAttention", "float[2,3,4] q, float[2,5,4] k, float[2,5,6] v",
            "y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, v)");
        add("its cache", "float[2,3,4] q, float[2,2,5,2] past",
            "r, y, v = com.microsoft.MultiHeadAttention<num_heads = 2>(q, q, q, , , , past, past)");
        add("SkipLayerNormalization", "float[2,3,4] x, float[4] g",
            "r, , , y = com.microsoft.SkipLayerNormalization(x, x, g, g)");
        add("SimplifiedLayerNormalization", "float[2,3,4] x, float[4] g",
            "y = SimplifiedLayerNormalization<axis = -1, epsilon = 0.1>(x, g)");
    }

    void shapesAreTheRuntimes() {
        QFETCH(const std::string, graph);
        const VersionPtr version = inOpset(17, graph);
        QVERIFY(!std::ranges::contains(version->analysis.problems, Severity::Error, &Problem::severity));
        QCOMPARE(typeOf(version, "y"), describe(exchangeWith(version->model).outputs.front().second->type()));
    }

    void errorsAreWhatTheRuntimeRefuses() {
        const auto branching = [](const char* branch) {
            return text("h = Relu(x)  y = If(c) <then_branch = t () => {}, else_branch = e () => (float[4] p) {{ p = "
                        "Abs(h) }}>",
                        branch);
        };
        for (const auto& [nodes, message] : std::vector<std::pair<std::string, const char*>>{
                 {"y = com.microsoft.Gleu(x)", "Did you mean 'Gelu'?"},
                 {"y = com.microsoft.Gelu(x, x)", "at most 1 input"},
                 {"y = com.microsoft.QuickGelu<beta = 1.0>(x)", "no attribute 'beta'"},
                 {"y = com.microsoft.BiasSoftmax(x, x)", "'is_inner_broadcast' is missing"},
                 {"y = Affine(x)", "withdrawn in opset 10"},
                 {"i = Constant<value_int = 4>()  y = Gather(x, i)", "position 4 of an axis of 4"},
                 {branching("(float[4] o) { h = Neg(x)  o = Abs(h) }"), "defines 'h' again"},
                 {branching("(float[4] h) { }"), "needs an Identity"}}) {
            const VersionPtr version = inOpset(17, text("g (float[4] x, bool c) => (y) {{ {} }}", nodes));
            QCOMPARE(describeCounts(version->analysis.problems), "1 error");
            QVERIFY_CONTAINS(QString::fromStdString(version->analysis.problems.front().message), message);
            QVERIFY2(!runtimeErrorOf(version->model).empty(), nodes.c_str());
        }
        const VersionPtr plain = parse("g (float[2] x) => (float[2] y) { [act] y = Relu(x) }");
        QVERIFY_CONTAINS(refusalOf([&] {
                             afterSteps(plain, "{'edit': 'replace_node', 'node': 'act', 'op': 'com.microsoft.Gleu'}");
                         }),
                         "com.microsoft.Gelu");
    }

    void newerVersionsAreNotCalledWrong() {
        QVERIFY(inOpset(40, "g (float[2] x) => (float[2] y) { a = Novel(x)  y = Relu<novel = 1>(a) }")
                    ->analysis.problems.empty());
        for (const char* header :
             {R"(<ir_version: 15, opset_import: ["" : 17]>)", R"(<ir_version: 13, opset_import: ["" : 26]>)"})
            QCOMPARE(firstResultOf(parse(text("{} g (float[2] x) => (float[2] y) {{ y = Relu(x) }}", header)),
                                   {{"x", "-1, 2"}}),
                     "0, 2");
    }

    void theHighestOfTwoImportsCounts() {
        const VersionPtr version = parse(R"(<ir_version: 8, opset_import: ["" : 13, "" : 11]>
            g (float[2] x) => (float[1,2] y) <int64[1] axes = {0}> { y = Unsqueeze(x, axes) })");
        QVERIFY(version->analysis.problems.empty());
        QCOMPARE(firstResultOf(version, {{"x", "1, 2"}}), "1, 2");
    }

    void overloadsAreDifferentFunctions() {
        const VersionPtr version =
            inOpset(18, R"(g (float[1] x) => (float[1] y) { h = local.F:negate(x)  y = local.F:square(h) }
            <domain: "local", overload: "negate", opset_import: ["" : 18]> F (a) => (b) { b = Neg(a) }
            <domain: "local", overload: "square", opset_import: ["" : 18]> F (a) => (b) { b = Mul(a, a) })");
        QCOMPARE(firstResultOf(version, {{"x", "3"}}), "9");
    }

    void aSeedReproducesARunAndCallsDiffer() {
        const VersionPtr version =
            parse(R"(g (float[2] x) => (float[2] y) { a = local.Noise(x)  b = local.Noise(x)  y = Sub(a, b) }
            <domain: "local", opset_import: ["" : 18]> Noise (p) => (q) { q = RandomNormalLike(p) })");
        const std::string first = firstResultOf(version, {}, {.seed = 1});
        QCOMPARE(firstResultOf(version, {}, {.seed = 1}), first);
        QCOMPARE_NE(firstResultOf(version, {}, {.seed = 2}), first);
        QCOMPARE_NE(first, "0, 0");
    }

    void twoBitIntegersComeBackAsTheyAre() {
        QCOMPARE(firstResultOf(inOpset(25, "g (float[4] x) => (y) { y = Cast<to = 26>(x) }"), {{"x", "0, 1, -1, -2"}}),
                 "0, 1, -1, -2");
    }

    void oldOperatorsAreConverted_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<std::string>("node");
        const auto add = [](int opset, const std::string& node) { QTest::newRow(node.c_str()) << opset << node; };
        add(13, "AveragePool<kernel_shape = [3, 3], strides = [2, 2], pads = [0, 0, 1, 1], count_include_pad = 1>(x)");
        add(9, "Affine<alpha = 2.0, beta = 0.5>(x)");
        add(9, "ImageScaler<scale = 2.0, bias = [1.0, 2.0]>(x)");
        add(9, "ScaledTanh<alpha = 2.0, beta = 0.5>(x)");
        add(9, "ParametricSoftplus<alpha = 2.0, beta = 0.5>(x)");
        add(9, "Scale<scale = 3.0>(x)");
        add(9, "Crop<border = [1, 2, 0, 1]>(x)");
        add(9, "Crop<border = [1, 2, 0, 0], scale = [2, 3]>(x)");
        add(9, "ThresholdedRelu<alpha = 0.5>(x)");
        add(8, "MeanVarianceNormalization<across_channels = 1, normalize_variance = 1>(x)");
        add(13, "AveragePool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1, count_include_pad = 1>(x)");
        add(13, "AveragePool<kernel_shape = [2, 3], strides = [3, 2], pads = [1, 1, 1, 2], ceil_mode = 1, "
                "count_include_pad = 1>(x)");
    }

    void oldOperatorsAreConverted() {
        QFETCH(const int, opset);
        QFETCH(const std::string, node);
        const VersionPtr version =
            inOpset(opset, text("g (float[2,2,6,6] x) => (float[?,?,?,?] y) {{ y = {} }}", node));
        const VersionPtr result = converted(version, 21);
        QCOMPARE(describeCounts(result->analysis.problems), "");
        QVERIFY(computeTheSame(version->model, result->model));
    }

    /// The runtime has no kernels for these, so the numbers follow from the specification.
    void oldBroadcastingAndGroupsAreConverted() {
        const auto resultOf = [](int opset, const char* node, const char* x) {
            const VersionPtr version = inOpset(
                opset,
                text(
                    "g (float[1,2,2] x) => (float[1,2,2] y) <float[2] b = {{2, 3}}, float[1] one = {{2}}> {{ y = {} }}",
                    node));
            return firstResultOf(converted(version, 21), {{"x", text("[[[{}]]]", replaced(x, ";", "], ["))}});
        };
        QCOMPARE(resultOf(6, "Mul<broadcast = 1, axis = 1>(x, b)", "1, 1; 1, 1"), "2, 2, 3, 3");
        QCOMPARE(resultOf(6, "Mul<broadcast = 1>(x, b)", "1, 1; 1, 1"), "2, 3, 2, 3");
        QCOMPARE(resultOf(6, "PRelu(x, b)", "-1, -1; -1, 1"), "-2, -2, -3, 1");
        QCOMPARE(resultOf(18, "GroupNormalization<num_groups = 1, epsilon = 0.0>(x, one, one)", "1, -1; 1, -1"),
                 "4, 0, 4, 0");
    }

    void costsAreCounted_data() {
        QTest::addColumn<std::string>("graph");
        QTest::addColumn<int>("count");
        const auto add = [](const char* name, const std::string& graph, int count) {
            QTest::newRow(name) << graph << count;
        };
        add("Einsum",
            R"(g (float[2,3,5] a, float[1,7,5] b) => (y) { y = Einsum<equation = "... i d, ... j d -> ... i j">(a, b) })",
            210);
        add("a chain of three",
            R"(g (float[2,3] a, float[3,4] b, float[4,5] c) => (y) { y = Einsum<equation = "ij,jk,kl->il">(a, b, c) })",
            24 + 40);
        add("attention", "g (float[1,2,3,4] q, float[1,2,5,4] k) => (y) { y = Attention(q, k, k) }", 2 * 2 * 3 * 5 * 4);
        add("fused attention",
            "g (float[1,3,4] x, float[4,12] w) => (y) { y = com.microsoft.Attention<num_heads = 2>(x, w) }",
            3 * 48 + 2 * 3 * 3 * 4);
        add("4-bit weights",
            "g (float[3,32] x, uint8[5,1,16] w, float[5] s) => (y) { y = com.microsoft.MatMulNBits<K = 32, N = 5, "
            "block_size = 32>(x, w, s) }",
            3 * 32 * 5);
        add("calls", R"(g (float[1,4] x, float[4,10] v, float[10,100] w) => (y) { h = local.F(x, v)  y = local.F(h, w) }
            <domain: "local", opset_import: ["" : 23]> F (a, b) => (c) { c = MatMul(a, b) })",
            1040);
        add("rounds", R"(g (float[2,2] x) => (y) <int64 n = {5}> {
            y = Loop(n, , x) <body = b (int64 i, bool c, float[2,2] v) => (bool d, float[2,2] w) { d = Identity(c)  w = MatMul(v, x) }> })",
            40);
    }

    void costsAreCounted() {
        QFETCH(const std::string, graph);
        QFETCH(const int, count);
        const Cost cost = totalOf(inOpset(23, graph));
        QCOMPARE(cost.multiplyAccumulates, count);
        QVERIFY(!cost.estimated);
    }

    void anUnknownNumberOfRoundsMakesACostAGuess() {
        QVERIFY(totalOf(parse(R"(g (float[2] x, int64 n) => (y) {
            y = Loop(n, , x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) { d = Identity(c)  w = Neg(v) }> })"))
                    .estimated);
    }

    void constantNodesHoldParametersToo() {
        QCOMPARE(countParameters(parse("g (float[1,2] x) => (y) { w = Constant<value = float[2,3] {1, 2, 3, 4, 5, "
                                       "6}>()  y = MatMul(x, w) }")
                                     ->model),
                 6);
    }

    void thePeakIncludesWhatASubgraphHolds() {
        const VersionPtr version = parse(R"(g (float[1] x, bool c) => (float[1] y) <int64[1] many = {1000}> {
            y = If(c) <then_branch = t () => (float[1] p) { large = Expand(x, many)  p = ReduceSum(large) }, else_branch = e () => (float[1] q) { q = Neg(x) }> })");
        QCOMPARE_GE(makeSchedule(version->model, version->analysis, version->model.root, {}).peakBytes, 4000);
    }
};

QTEST_GUILESS_MAIN(TestOperators)
#include "test_operators.moc"
