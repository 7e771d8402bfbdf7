#include "core/base/text.h"
#include "core/edits/catalogue.h"
#include "core/recipes/action.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_model.h"
#include "tests/support/random_network.h"
#include "tests/support/random_tangle.h"
#include "tests/support/running.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

using Words = std::vector<std::string>;

VersionPtr simplified(const VersionPtr& version, std::map<std::string, Argument, std::less<>> arguments = {}) {
    static const RunWorker worker({});
    return perform(version, {{{"simplify", std::move(arguments)}}, true}, {.runtime = &worker.runtime()}).version;
}

std::string operatorsOf(const VersionPtr& version) {
    Words types;
    for (const NodeId node : version->model.graph(version->model.root).nodes)
        types.push_back(version->model.node(node).op.type);
    return joined(types, " ");
}

} // namespace

class TestSimplify : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachPassKeepsTheResultsOfRandomGraphs_data() {
        QTest::addColumn<std::string>("pass");
        for (const std::string& pass : editNamed("simplify").parameter("only").choices)
            QTest::newRow(pass.c_str()) << pass;
    }

    void eachPassKeepsTheResultsOfRandomGraphs() {
        QFETCH(std::string, pass);
        int changed = 0;
        for (unsigned seed = 0; seed < 24; ++seed) {
            std::mt19937 random = seeded(seed);
            const VersionPtr source = parse(randomTangle(random, 10));
            const VersionPtr result = simplified(source, {{"only", Words{pass}}});
            QVERIFY2(computeTheSame(source->model, result->model), dump(source->model).c_str());
            changed += dump(result->model) != dump(source->model) ? 1 : 0;
        }
        QCOMPARE_GT(changed, 0);
    }

    void allPassesKeepTheResultsAndDoNothingASecondTime() {
        for (unsigned seed = 0; seed < 90; ++seed) {
            std::mt19937 random = seeded(seed);
            const VersionPtr source = parse(seed % 6 == 0   ? randomNetwork(random, 8)
                                            : seed % 6 == 1 ? randomModel(random, 14)
                                                            : randomTangle(random, 8));
            const VersionPtr result = simplified(source);
            QVERIFY2(computeTheSame(source->model, result->model), dump(source->model).c_str());
            QCOMPARE(dump(simplified(result)->model), dump(result->model));
        }
    }

    void whatIsLeft_data() {
        QTest::addColumn<std::string>("graph");
        QTest::addColumn<std::string>("left");
        const auto add = [](const char* name, const std::string& graph, const std::string& left) {
            QTest::newRow(name) << graph << left;
        };
        add("a target that copies its sizes",
            R"(g (float[N,T,8] x) => (float[N,T,2,4] y) <int64[2] at = {0, 1}, int64[2] heads = {2, 4}> {
            s = Shape(x)  f = Gather(s, at)  c = Concat<axis = 0>(f, heads)  y = Reshape(x, c) })",
            "Reshape");
        add("inputs that only share a name", R"(g (float[N,2] x, float[N,2] z) => (float[?,?] y) {
            s = Shape(z)  y = Expand(x, s) })",
            "Shape Expand");
        add("a batch that may be empty beside an open size",
            R"(g (float[N,2,T] x) => (float[?,?,?] y) <int64[3] at = {0, 2, 1}> {
            s = Shape(x)  c = Gather(s, at)  y = Reshape(x, c) })",
            "Shape Gather Reshape");
        add("a default", "g (float[2] x, float k) => (float[2] y) <float k = {1}> { y = Mul(x, k) }", "Mul");
        add("random numbers", R"(g (float[2] x) => (float[2] y) {
            a = RandomUniformLike<seed = 1.0>(x)  b = RandomUniformLike<seed = 1.0>(x)  y = Sub(a, b) })",
            "RandomUniformLike RandomUniformLike Sub");
        add("a large constant", R"(g (float[512] x) => (float[512,512] y) <int64[2] s = {512, 512}> {
            m = ConstantOfShape(s)  y = Add(x, m) })",
            "ConstantOfShape Add");
        add("a large constant on the way to a small one",
            R"(g (float[1,1] x) => (float[1,1] y) <int64[2] s = {512, 512}> {
            m = ConstantOfShape<value = float[1] {2}>(s)  t = ReduceSum(m)  y = Add(x, t) })",
            "Add");
        add("quantised weights", R"(g (float[2] x) => (float[2] y) <int8[2] w = {1, 2}, float s = {0.5}> {
            d = DequantizeLinear(w, s)  y = Mul(x, d) })",
            "DequantizeLinear Mul");
        add("an output that is an input's copy",
            "g (float[2] x) => (float[2] y, float[2] z) { y = Identity(x)  a = Neg(x)  z = Identity(a) }",
            "Identity Neg");
        add("a bias after a product",
            R"(g (float[N,2] x) => (float[N,2] y) <float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
            p = MatMul(x, w)  y = Add(b, p) })",
            "Gemm");
        add("a branch that can only fail",
            R"(g (float[1,2,T] x) => (float[1,2] y) <int64[1] one = {1}, int64[1] last = {2}, float[2,2] w = {1, 2, 3, 4}> {
            s = Shape<start = 2>(x)  c = Equal(s, one)
            f = If(c) <then_branch = a () => (float[] t) { t = Squeeze(x, last) }, else_branch = b () => (float[] e) { e = Identity(x) }>
            y = Gemm(f, w) })",
            "Squeeze Gemm");
    }

    void whatIsLeft() {
        QFETCH(std::string, graph);
        QFETCH(std::string, left);
        QCOMPARE(operatorsOf(simplified(parse(graph))), left);
    }

    void aSelectionAndSkippedPassesAreLeftAlone() {
        const VersionPtr source = parse(R"(g (float[2] x) => (float[2] y) {
            [one] a = Identity(x)  [two] b = Identity(a)  [dead] d = Exp(x)  y = Neg(b) })");
        QCOMPARE(dump(simplified(source, {{"nodes", Words{"two"}}})->model), "x → y: a=Identity(x) d=Exp(x) y=Neg(a)");
        QCOMPARE(dump(simplified(source, {{"skip", Words{"unused"}}})->model), "x → y: d=Exp(x) y=Neg(x)");
        QVERIFY_CONTAINS(refusalOf([&] { simplified(source, {{"only", Words{"all"}}}); }), "There is no pass 'all'");
    }

    void anEmptyBatchStillRuns() {
        const VersionPtr source = parse(
            R"(g (float[N,4,T] x) => (float[?,?,?,?] y) <int64[1] a = {0}, int64[1] b = {2}, int64[2] c = {2, 2}> {
            s = Shape(x)  n = Gather(s, a)  t = Gather(s, b)  all = Concat<axis = 0>(n, c, t)  y = Reshape(x, all) })");
        const SizeValues empty{{"N", 0}, {"T", 3}};
        QCOMPARE(outputShapes(simplified(source)->model, empty), outputShapes(source->model, empty));
    }
};

QTEST_GUILESS_MAIN(TestSimplify)
#include "test_simplify.moc"
