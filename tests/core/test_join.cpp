#include "core/analysis/query/cost.h"
#include "core/formats/open.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string scale = "g (float[2] x) => (float[2] y) <float[2] w = {2, 3}, float idle = {1}> { y = Mul(x, w) }";

VersionPtr join(const std::string& first, const std::string& second, const std::string& more = "") {
    const Folder folder;
    folder.save("next.onnx", parse(second)->model);
    return edited(parse(first), R"([{"edit": "join", "models": ["next.onnx"])" + more + "}]", folder.path());
}

} // namespace

class TestJoin : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLargeGrowthIsToldAsAFactor() {
        const auto withWeights = [](int count) {
            return parse(text("g (float[{0}] x) => (float[{0}] y) <float[{0}] w = {{{1}}}> {{ y = Add(x, w) }}", count,
                              joined(std::vector<std::string>(count, "1"), ",")));
        };
        QCOMPARE(describeSavings(withWeights(2), withWeights(500)).at(0), "Parameters: 2 → 500 (250 times as many).");
    }

    void namesGetPrefixesAndUnusedWeightsGo() {
        QCOMPARE(dump(join(scale, scale)->model), "g1_x → g2_y: g1_y=Mul(g1_x,g1_w) g2_y=Mul(g1_y,g2_w) | g1_w,g2_w");
        QCOMPARE(dump(join(scale, scale, R"(, "keep_names": true)")->model),
                 "x → y: g1_y=Mul(x,g1_w) y=Mul(g1_y,g2_w) | g1_w,g2_w");
    }

    void aMapLeavesOtherInputsOpen() {
        const std::string subtract = "g (float[2] x, float[2] b) => (float[2] y) { y = Sub(x, b) }";
        QCOMPARE(dump(join(scale, subtract, R"(, "map": {"g2_b": "g1_y"}, "keep_names": true)")->model),
                 "g1_x,g2_x → y: g1_y=Mul(g1_x,g1_w) y=Sub(g2_x,g1_y) | g1_w");
        QVERIFY_CONTAINS(refusalOf([&] { join(scale, subtract, R"(, "map": {"g2_c": "g1_y"})"); }), "g2_x and g2_b");
        QVERIFY_CONTAINS(refusalOf([&] { join(scale, subtract, R"(, "map": {"g2_b": "g2_y"})"); }),
                         "not an output of a model before");
    }

    void theOpenModelNeedNotComeFirst() {
        QCOMPARE(dump(join(scale, "g (float[2] p) => (float[2] q) { q = Exp(p) }", R"(, "position": 2)")->model),
                 "g1_p → g2_y: g1_q=Exp(g1_p) g2_y=Mul(g1_q,g2_w) | g2_w");
    }

    void portsThatDisagreeAreRefused() {
        QVERIFY_CONTAINS(refusalOf([] { join(scale, "g (int64[2] ids) => (int64[2] y) { y = Neg(ids) }"); }),
                         "'g2_ids' is int64 2");
        QVERIFY_CONTAINS(refusalOf([] { join(scale, "g (float[5] x) => (float[5] y) { y = Neg(x) }"); }),
                         "'g1_y' that would feed it is float32 2");
    }

    void sizeNamesStayApartUnlessTied() {
        const VersionPtr version = join("g (float[n,m] x) => (float[n,m] y) { y = Neg(x) }",
                                        "g (float[rows,k] x, float[k,n] b) => (float[rows,n] y) { y = MatMul(x, b) }");
        QCOMPARE(typeOf(version, "g2_b"), "float32 m×g2_n");
        QCOMPARE(typeOf(version, "g2_y"), "float32 n×g2_n");
    }

    void functionsOfOneNameStayApart() {
        const auto block = [](const std::string& op) {
            return R"(g (float[2] x) => (float[2] y) { y = local.Block(x) } <domain: "local", opset_import: ["" : 18]> Block (p) => (q) { q = )" +
                   op + "(p) }";
        };
        QVERIFY(computeTheSame(join(block("Exp"), block("Neg"))->model,
                               parse("g (float[2] x) => (float[2] y) { e = Exp(x)  y = Neg(e) }")->model,
                               OutputNames::Any));
    }

    void threeExportedModelsRunAsOne() {
        const VersionPtr version =
            edited(makeVersion(openModel(example("join-1-preprocess.onnx"))),
                   R"([{"edit": "join", "models": ["join-2-backbone.onnx", "join-3-postprocess.onnx"]}])", example(""));
        QCOMPARE(versionOf(version->model.opsets, ""), 18);
        QCOMPARE(run(Folder().save("m.onnx", version->model)).at(0).size(), 2U * 3U);
    }

    void conversionKeepsResults_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("functions");
        QTest::newRow("attribute to input") << 11 << "a = ReduceMean<axes = [1]>(x) y = Squeeze<axes = [1]>(a)" << "";
        QTest::newRow("softmax") << 11 << "y = Softmax<axis = 1>(x)" << "";
        QTest::newRow("hardmax") << 11 << "y = Hardmax<axis = 2>(x)" << "";
        QTest::newRow("clip and pad")
            << 10 << "a = Clip<min = -0.5>(x) y = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 1.5>(a)" << "";
        QTest::newRow("pad in float64")
            << 10 << "d = Cast<to = 11>(x) a = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2]>(d) y = Cast<to = 1>(a)" << "";
        QTest::newRow("split") << 11 << "a, b = Split<axis = 3>(x) y = Sub(a, b)" << "";
        const QString scales = "s = Constant<value = float[4] {1, 1, %1, %1}>() ";
        QTest::newRow("linear resize") << 10 << scales.arg(2) + R"(y = Resize<mode = "linear">(x, s))" << "";
        QTest::newRow("nearest resize") << 10 << scales.arg(1.75) + "y = Resize(x, s)" << "";
        QTest::newRow("shrinking resize") << 10 << scales.arg(0.75) + "y = Resize(x, s)" << "";
        QTest::newRow("upsample") << 9 << scales.arg(2) + R"(y = Upsample<mode = "linear">(x, s))" << "";
        QTest::newRow("in a body") << 11
                                   << "y = If(c) <then_branch = t () => (u) { u = ReduceMax<axes = [2]>(x) }, "
                                      "else_branch = e () => (v) { v = ReduceMin<axes = [2]>(x) }>"
                                   << "";
        QTest::newRow("in a function")
            << 13 << "y = local.Mean<keep = 0>(x)"
            << R"(<domain: "local", opset_import: ["" : 13]> Mean <keep> (p) => (q) { q = ReduceMean<axes = [1], keepdims: int = @keep>(p) })";
    }

    void conversionKeepsResults() {
        QFETCH(const int, opset);
        QFETCH(const QString, nodes);
        QFETCH(const QString, functions);
        const VersionPtr old = parse(text(
            R"(<ir_version: 8, opset_import: ["" : {}, "local" : 1]> g (float[1,2,4,4] x, bool c) => (float[] y) {{ {} }} {})",
            opset, nodes.toStdString(), functions.toStdString()));
        const VersionPtr converted = edited(old, R"([{"edit": "convert_opset", "to": 21}])");
        QCOMPARE(versionOf(converted->model.opsets, ""), 21);
        QVERIFY(computeTheSame(converted->model, old->model));
    }

    void conversionRefusesWhatItWouldGetWrong() {
        const auto convert = [](int opset, const std::string& nodes) {
            return refusalOf([&] {
                edited(
                    parse(text(
                        R"(<ir_version: 4, opset_import: ["" : {}]> g (float[2,3,3] x, float[3] s) => (float[] y) {{ {} }})",
                        opset, nodes)),
                    R"([{"edit": "convert_opset", "to": 13}])");
            });
        };
        QVERIFY_CONTAINS(convert(9, "y = ConstantFill(x)"), "withdrawn");
        QVERIFY_CONTAINS(convert(10, "y = Resize(x, s)"), "scales");
    }

    void conversionUnlistsTheWeightsOfAnOldFile() {
        const Model model =
            edited(
                parse(
                    R"(<ir_version: 3, opset_import: ["" : 8]> g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {2, 3}> { y = Mul(x, w) })"),
                R"([{"edit": "convert_opset", "to": 13}])")
                ->model;
        QCOMPARE(model.formatVersion, 7);
        QCOMPARE(model.graph(model.root).inputs.size(), 1U);
    }
};

QTEST_GUILESS_MAIN(TestJoin)
#include "test_join.moc"
