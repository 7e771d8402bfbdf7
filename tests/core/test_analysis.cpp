#include "core/analysis/query/perimeter.h"
#include "core/analysis/query/query.h"
#include "core/analysis/query/selection.h"
#include "core/analysis/schedule/schedule.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "tests/support/models.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// Each branch grows one float into 1,000 and shrinks it again.
const std::string branches = R"(g (float[1] x) => (float[1] y) { [wide] n = Constant<value_ints = [1000]>()
    [growA] a = Expand(x, n)  [growB] b = Expand(x, n)  [shrinkA] p = ReduceSum(a)  [shrinkB] q = ReduceSum(b)  [sum] y = Add(p, q) })";

const std::string residual =
    R"(g (float[n,2] x) => (float[n,2] y) { ["/block/first"] a = Tanh(x)  ["/block/second"] b = Elu<alpha = 0.5>(a)
    [third] c = Cast<to = 1>(b)  [sum] y = Add(c, a) })";

std::string order(const VersionPtr& version, const ScheduleRequest& request) {
    return namesOf(version->model, makeSchedule(version->model, version->analysis, version->model.root, request).steps);
}

} // namespace

class TestAnalysis : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void problemsNameTheirNodes_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("found");
        QTest::newRow("cycle") << "[p] a = Add(x, b) [q] b = Neg(a) [r] y = Exp(b)" << "cycle: p q";
        QTest::newRow("loop of one") << "[p] y = Add(x, y)" << "cycle: p";
        QTest::newRow("no producer") << "[p] y = Add(x, ghost)" << "missing producer: p";
        QTest::newRow("too few inputs") << "[p] y = MatMul(x)" << "schema violation: p";
        QTest::newRow("unknown attribute") << "[p] y = Relu<slope = 1>(x)" << "schema violation: p";
        QTest::newRow("newer operator") << "[p] y = Gelu(x)" << "schema violation: p";
        QTest::newRow("mixed types") << "i = Cast<to = 7>(x) [p] y = Add(x, i)" << "schema violation: p";
        QTest::newRow("broadcast") << "k = Constant<value = float[3] {1, 2, 3}>() [p] y = Add(x, k)"
                                   << "shape conflict: p";
        QTest::newRow("stated shape") << "[p] y = Concat<axis = 0>(x, x)" << "shape conflict: p";
        QTest::newRow("order") << "[p] y = Neg(a) [q] a = Exp(x)" << "out of order: p";
        QTest::newRow("two producers") << "[p] y = Neg(x) [q] y = Exp(x)" << "repeated name: q";
        QTest::newRow("in a body")
            << "c = Cast<to = 9>(x) y = If(c) <then_branch = t () => (float[2] u) { [p] u = Mul(x) },"
               "else_branch = e () => (float[2] v) { v = Neg(x) }>"
            << "schema violation: p";
        QTest::newRow("stray reference") << "[p] y = Elu<alpha: float = @slope>(x)" << "schema violation: p";
        QTest::newRow("loop condition")
            << R"([p] y = Loop("", "", x) <body = b (int64 i, bool go, float[2] s) => (again, t) { again = Neg(s) t = Exp(s) }>)"
            << "shape conflict: p";
        QTest::newRow("parts of no size")
            << "n = Constant<value_int = 0>() [p] s = SplitToSequence(x, n) y = Neg(x)" << "shape conflict: p";
        QTest::newRow("someone else's operator") << "a = local.Mystery(x) y = Neg(a)" << "";
    }

    void problemsNameTheirNodes() {
        QFETCH(const QString, nodes);
        QFETCH(const QString, found);
        const VersionPtr version = parse("g (float[2] x) => (float[2] y) {" + nodes.toStdString() + "}");
        std::vector<std::string> lines;
        for (const Problem& problem : version->analysis.problems)
            lines.push_back(text("{}: {}", nameOf(problem.kind), namesOf(version->model, problem.nodes)));
        QCOMPARE(joined(lines, "; "), found.toStdString());
    }

    void realModelsHaveNoProblems() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx", "local-functions.onnx"})
            QVERIFY2(analyze(openModel(example(name))).problems.empty(), name);
    }

    void typesFlowThroughShapesSequencesMapsAndFunctions() {
        const VersionPtr version = parse(R"(g (float[n,2,3] x, map(int64, float) m) => (float[n,2,3] y) {
            s = Shape(x)  z = ConstantOfShape(s)  list = SequenceConstruct(x, z)  maybe = Optional(x)
            one = local.Glue<along = 1>(x)  two = local.Glue(x)  y = Neg(x) }
            <domain: "local", opset_import: ["" : 18]> Glue <along: int = 2> (p) => (q) { q = Concat<axis: int = @along>(p, p) })");
        QCOMPARE(typeOf(version, "z"), "float32 n×2×3");
        QCOMPARE(typeOf(version, "list"), "sequence of float32 n×2×3");
        QCOMPARE(typeOf(version, "maybe"), "optional float32 n×2×3");
        QCOMPARE(typeOf(version, "m"), "map from int64 to float32 scalar");
        QCOMPARE(typeOf(version, "one"), "float32 n×4×3");
        QCOMPARE(typeOf(version, "two"), "float32 n×2×6");
        QCOMPARE(typeOf(version, "@local.Glue>q"), "float32 n×4×3");
    }

    void aFunctionThatCallsItselfIsAProblem() {
        const VersionPtr version = parse(R"(g (float[2] x) => (float[2] y) { y = local.Again(x) }
            <domain: "local", opset_import: ["local" : 1]> Again (p) => (q) { q = local.Again(p) })");
        QVERIFY_CONTAINS(QString::fromStdString(version->analysis.problems.at(0).message), "calls itself");
    }

    void theFiveOrders() {
        const VersionPtr version = parse(branches);
        QCOMPARE(order(version, {OrderKind::File}), "wide growA growB shrinkA shrinkB sum");
        QCOMPARE(order(version, {OrderKind::DepthFirst}), "wide growB shrinkB growA shrinkA sum");
        QCOMPARE(order(version, {OrderKind::BreadthFirst}), "wide growA growB shrinkA shrinkB sum");
        const VersionPtr hurried =
            edited(version, R"([{"edit": "set_priority", "nodes": ["growB", "shrinkB"], "priority": -1}])");
        QCOMPARE(order(hurried, {OrderKind::Priority}), "wide growB shrinkB growA shrinkA sum");
        const auto peak = [&](OrderKind by) {
            return makeSchedule(version->model, version->analysis, version->model.root, {by}).peakBytes;
        };
        QCOMPARE(peak(OrderKind::File), 8008);
        QCOMPARE(peak(OrderKind::LowMemory), 4012);
    }

    void ordersCanHideAndNarrow() {
        const VersionPtr version =
            parse(R"(g (float[2,3] x) => (float[2,3] y, int64[2] twice) { [two] k = Constant<value = int64 {2}>()
            [measure] s = Shape(x)  [copy] to = Identity(s)  [reshape] y = Reshape(x, to)  [double] twice = Mul(s, k) })");
        QCOMPARE(order(version, {OrderKind::Priority}), "measure copy reshape two double");
        QCOMPARE(order(version, {.hideConstants = true}), "measure copy reshape double");
        QCOMPARE(order(version, {.hideShapeOperators = true}), "two measure reshape double");
        QCOMPARE(order(version, {.outputs = {Addresses(version->model).value("y")}, .hideShapeOperators = true}),
                 "reshape");
    }

    void aCycleRefusesAnOrder() {
        const VersionPtr version = parse("g (float[2] x) => (float[2] y) { [ping] a = Add(x, y)  [pong] y = Neg(a) }");
        QVERIFY_CONTAINS(refusalOf([&] { order(version, {}); }), "'ping' (Add) and 'pong' (Neg)");
    }

    void thePerimeterKnowsWhenAPathComesBack() {
        const Model model = parse(residual)->model;
        const Topology topology(model, model.root);
        Addresses addresses(model);
        const Perimeter perimeter = findPerimeter(model, topology, topology.nodes(std::array{0, 3}));
        QCOMPARE(perimeter.inputs,
                 (std::vector<Crossing>{{addresses.value("c"), addresses.node("third")}, {addresses.value("x")}}));
        QCOMPARE(perimeter.outputs,
                 (std::vector<Crossing>{{addresses.value("a"), addresses.node("#1")}, {addresses.value("y")}}));
        QCOMPARE(namesOf(model, perimeter.detours), "third");
        QVERIFY(findPerimeter(model, topology, topology.nodes(std::array{1, 2})).detours.empty());
    }

    void selectionsGrow() {
        const Model model = parse(branches)->model;
        const Topology topology(model, model.root);
        const auto grown = [&](const std::vector<int>& from, Reach reach, const std::vector<std::string>& types = {}) {
            return namesOf(model, grow(model, topology, {topology.nodes(from)}, reach, types));
        };
        QCOMPARE(grown({5}, Reach::Producers), "shrinkA shrinkB sum");
        QCOMPARE(grown({1}, Reach::Readers), "growA shrinkA");
        QCOMPARE(grown({3}, Reach::Ancestors), "wide growA shrinkA");
        QCOMPARE(grown({0}, Reach::Descendants, {"ReduceSum"}), "shrinkA shrinkB");
        QCOMPARE(grown({2, 5}, Reach::Between), "growB shrinkB sum");
    }

    void queriesFindNodes() {
        const VersionPtr version = parse(residual);
        const auto found = [&](std::string_view query) {
            std::vector<NodeId> nodes = version->model.allNodes();
            std::erase_if(nodes, [&](NodeId node) { return !Query(query).matches(*version, node); });
            return namesOf(version->model, nodes);
        };
        QCOMPARE(found("IRD"), "third");
        QCOMPARE(found("op:add|cast"), "third sum");
        QCOMPARE(found("scope:block -op:T*h"), "/block/second");
        QCOMPARE(found("scope:bloc"), "");
        QCOMPARE(found("alpha=0.5"), "/block/second");
        QCOMPARE(found("value:a shape:[n, 2] type:float32 name:s*"), "sum");
        QCOMPARE(found("shape:*x3"), "");
    }
};

QTEST_GUILESS_MAIN(TestAnalysis)
#include "test_analysis.moc"
