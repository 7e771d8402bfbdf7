#include "core/formats/open.h"
#include "core/runtime/comparison.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_model.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string base = R"(g (float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}> {
    [act] a = LeakyRelu<alpha = 0.5>(x)  [scale] b = Mul(a, w)  [bend] c = Tanh(b)  [less] y = Sub(c, a) })";

/// "-gone +new ~changed (why)", and the notes.
std::string spellDiff(const VersionPtr& first, const VersionPtr& second) {
    const Diff diff = diffModels(first->model, second->model);
    std::vector<std::string> parts;
    for (const NodeId node : diff.removed)
        parts.push_back("-" + first->model.node(node).name);
    for (const NodeId node : diff.added)
        parts.push_back("+" + second->model.node(node).op.type);
    for (const auto& [node, reasons] : diff.changed)
        parts.push_back(text("~{} ({})", first->model.node(node).name, joined(reasons, "; ")));
    parts.append_range(diff.notes);
    return joined(parts, " ");
}

VersionPtr renamed(const VersionPtr& version) {
    return edited(version, R"([{"edit": "prefix", "prefix": "p_"}])");
}

std::string divergenceOf(const VersionPtr& first, const VersionPtr& second, double tolerance = usualTolerance,
                         const RunOptions& options = {}) {
    const std::vector<ValueError> errors =
        compareRuns(RunWorker(options).runtime(), first, second, diffModels(first->model, second->model).values, {})
            .errors;
    const ValueError* found = firstDivergence(errors, tolerance);
    return found ? first->model.value(found->value).name : text("none of {}", errors.size());
}

const std::string quantised =
    R"(g (float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}, float s = {0.05}, uint8 z = {0}> {
    [scale] r = Mul(x, w)  q = QuantizeLinear(r, s, z)  d = DequantizeLinear(q, s, z)  [flip] y = Neg(d) })";

} // namespace

class TestDiff : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void findsEachKindOfChange_data() {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<QString>("diverging");
        QTest::newRow("nothing") << "g" << "g" << "" << "none of 4";
        QTest::newRow("attribute") << "0.5" << "0.25" << "~act (alpha: 0.5 → 0.25)" << "a";
        QTest::newRow("weight") << "3, 4}" << "3, 5}" << "~scale (weight 'w': other numbers)" << "b";
        QTest::newRow("inserted") << "[bend] c = Tanh(b)" << "n = Neg(b)  [bend] c = Tanh(n)" << "+Neg" << "c";
        QTest::newRow("bypassed") << "[bend] c = Tanh(b)  [less] y = Sub(c, a)" << "[less] y = Sub(b, a)" << "-bend"
                                  << "y";
    }

    void largeIntegersAndOtherOutputsDiffer() {
        const auto adding = [](const char* number) {
            return parse(text("g (int64[1] x) => (int64[1] y) <int64[1] k = {{{}}}> {{ y = Add(x, k) }}", number));
        };
        QCOMPARE(divergenceOf(adding("1152921504606846976"), adding("1152921504606846999")), "y");
        const auto splitting = [](const char* outputs) {
            return parse(text("g (float[6] x) => (a) {{ [cut] {} = Split<axis = 0>(x) }}", outputs));
        };
        QVERIFY(spellDiff(splitting("a, b"), splitting("a, b, c")).starts_with("~cut"));
    }

    void weightsThatCannotBeReadAreNotTheSame() {
        const std::string syntax =
            R"(g (float[4] x) => (float[4] y) <float[4] w = ["location": "missing.data"]> { y = Add(x, w) })";
        const Diff diff = diffModels(parse(syntax)->model, parse(syntax)->model);
        QVERIFY(diff.hasUnreadWeights && !diff.empty());
    }

    void findsEachKindOfChange() {
        QFETCH(const QString, from);
        QFETCH(const QString, to);
        QFETCH(const QString, expected);
        QFETCH(const QString, diverging);
        const VersionPtr first = parse(base);
        const VersionPtr second = parse(replaced(base, from.toStdString(), to.toStdString()));
        for (const VersionPtr& other : {second, renamed(second)}) {
            QCOMPARE(spellDiff(first, other), expected.toStdString());
            QCOMPARE(divergenceOf(first, other), diverging.toStdString());
            QCOMPARE(divergenceOf(first, other, usualTolerance, {.budget = 0}), diverging.toStdString());
        }
    }

    void findsWiresPortsAndBodies() {
        QCOMPARE(spellDiff(parse(base), parse(replaced(base, "Sub(c, a)", "Sub(c, b)"))), "~less (input 1: 'a' → 'b')");
        QCOMPARE(spellDiff(parse(base), edited(parse(base), R"([{"edit": "add_output", "values": ["b"]}])")),
                 "1 output added: 'b'.");
        const std::string branch =
            R"(g (float[2] x, bool c) => (float[2] y) { [pick] y = If<then_branch = t () => (float[2] u) { u = Neg(x) },
            else_branch = e () => (float[2] v) { v = Abs(x) }>(c) })";
        QCOMPARE(spellDiff(parse(branch), renamed(parse(branch))), "");
        QCOMPARE(spellDiff(parse(branch), parse(replaced(branch, "Abs", "Exp"))),
                 "~pick (else_branch: the subgraph differs)");
    }

    void findsChangesAtThePorts() {
        const std::string both =
            "g (float[2] x, float[2] z) => (float[2] y, float[2] w) <float[2] w = {1, 2}> { y = Sub(x, z) }";
        QCOMPARE(spellDiff(parse(both), parse(replaced(both, "x, float[2] z", "z, float[2] x"))),
                 "The inputs are in another order.");
        QCOMPARE(spellDiff(parse(both), parse(replaced(both, "{1, 2}", "{1, 3}"))),
                 "The output 'w' is a weight: other numbers.");
    }

    void renumberedValuesPairByTheirPlace() {
        QCOMPARE(divergenceOf(
                     parse("g (float[4] x) => (float[4] y) { t0 = Neg(x)  t1 = Exp(t0)  t2 = Tanh(t1)  y = Sin(t2) }"),
                     parse("g (float[4] x) => (float[4] y) { t0 = Identity(x)  t1 = Neg(t0)  t2 = Exp(t1)  t3 = "
                           "Tanh(t2)  y = Sin(t3) }")),
                 "none of 4");
    }

    void masksAndLargeIndicesHideNothing() {
        const auto errorOf = [](ElementType element, std::array<double, 2> a, std::array<double, 2> b) {
            return errorBetween(Datum::of(makeTensor(element, {2}, a)), Datum::of(makeTensor(element, {2}, b)));
        };
        QCOMPARE(describe(errorOf(ElementType::Float32, {-1e9, 5}, {-1e9, 10})), "off by 5 (50%)");
        QVERIFY(!errorOf(ElementType::Int64, {0, 50001}, {0, 50004}).isWithin(usualTolerance));
        QVERIFY(errorOf(ElementType::Float32, {NAN, INFINITY}, {NAN, INFINITY}).isWithin(0));
    }

    void aLargeNeighbourHidesNoErrorAndRoundingNearZeroIsNone() {
        const auto agree = [](const std::vector<double>& a, const std::vector<double>& b) {
            const auto datumOf = [](const std::vector<double>& numbers) {
                return Datum::of(makeTensor(ElementType::Float32, {std::ssize(numbers)}, numbers));
            };
            return errorBetween(datumOf(a), datumOf(b)).isWithin(usualTolerance);
        };
        QVERIFY(!agree({640, 480, 320, 200, 0.25}, {640, 480, 320, 200, 0.28}));
        QVERIFY(!agree({640, 480, 320, 200, 0.002}, {640, 480, 320, 200, 0.0021}));
        QVERIFY(!agree({1e-8, 2e-8}, {2e-8, 2e-8}));
        QVERIFY(agree({3, -5, 2e-7}, {3, -5, -1e-7}));
        QVERIFY(agree({300, -500, 400, 0.001}, {300, -500, 400.0001, 0.0011}));
    }

    void bothGetWhatStandsInForAWeight() {
        const auto errorOf = [](const VersionPtr& a, const VersionPtr& b, const InputPlan& plan) {
            return describe(compareRuns(RunWorker({}).runtime(), a, b, diffModels(a->model, b->model).values, plan)
                                .errors.back()
                                .error);
        };
        const VersionPtr listed =
            parse("g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {1}> { y = Add(x, w) }");
        QCOMPARE(errorOf(listed, listed, {{{"w", Datum::of(makeTensor(ElementType::Float32, {1}, std::array{5.0}))}}}),
                 "equal");
        const VersionPtr opened = edited(parse(base), R"([{"edit": "make_input", "value": "w"}])");
        QCOMPARE(errorOf(parse(base), opened, {}), "equal");
        QCOMPARE(errorOf(opened, parse(base), {}), "equal");
    }

    void aStatedDefaultIsNoChange() {
        QCOMPARE(spellDiff(parse(replaced(base, "0.5", "0.01")), parse(replaced(base, "<alpha = 0.5>", ""))), "");
    }

    void namesAndOrderAreNoDifference() {
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random = seeded(seed);
            const VersionPtr version = edited(parse(randomModel(random, 30)), R"([{"edit": "prune"}])");
            QCOMPARE(spellDiff(version, renamed(edited(version, R"([{"edit": "sort", "by": "depth-first"}])"))), "");
        }
        const VersionPtr llama = makeVersion(openModel(example("llama-32l.onnx")));
        QCOMPARE(spellDiff(llama, renamed(llama)), "");
    }

    void fusedNodesAreComparedByWhatReadsThem() {
        const VersionPtr apart = parse("g (float[4] x) => (float[4] y) <float u = {2}, float v = {3}> { a = Mul(x, u)  "
                                       "b = Mul(a, v)  y = Tanh(b) }");
        const VersionPtr fused = parse("g (float[4] i) => (float[4] o) <float k = {6}> { m = Mul(i, k)  o = Tanh(m) }");
        QCOMPARE(divergenceOf(apart, fused), "none of 2");
    }

    void comparesWithAQuantisedAndAHalfVersion() {
        const std::string real = "g (float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}> { [scale] m = Mul(x, w)  "
                                 "r = Relu(m)  [flip] y = Neg(r) }";
        QCOMPARE(divergenceOf(parse(real), parse(quantised)), "r");
        QCOMPARE(divergenceOf(parse(real), parse(quantised), 0.1), "none of 3");
        const VersionPtr half = parse("g (float16[4] x) => (float16[4] y) <float[4] w = {1, 2, 3, 4}> { h = Cast<to = "
                                      "10>(w)  [scale] m = Mul(x, h)  r = Relu(m)  [flip] y = Neg(r) }");
        QCOMPARE(divergenceOf(parse(real), half, 1e-6), "m");
        QCOMPARE(divergenceOf(parse(real), half, 1e-2), "none of 3");
    }

    void aPartIsFedWhatTheWholeComputes() {
        const VersionPtr whole = parse(base);
        const VersionPtr part = edited(whole, R"([{"edit": "extract", "inputs": ["a"], "outputs": ["c"]}])");
        const std::vector<ValueError> errors =
            compareRuns(RunWorker({}).runtime(), whole, part, diffModels(whole->model, part->model).values, {}).errors;
        QCOMPARE(whole->model.value(errors.back().value).name, "c");
        QCOMPARE(describe(errors.back().error), "equal");
    }
};

QTEST_GUILESS_MAIN(TestDiff)
#include "test_diff.moc"
