// An error is what ONNX Runtime refuses or fails on, so it is asked about every case.

#include "core/analysis/inference/unchecked.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

class TestSeverity : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void sizesThatDoNotFitAreErrors_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<int>("fitting");
        const auto add = [](const char* name, const char* inputs, const char* node, int fitting,
                            const char* weights = "") {
            QTest::newRow(name) << QString("g (%1) => (float[] y) %2 { y = %3 }").arg(inputs, weights, node) << fitting;
        };
        add("Reshape", "float[3,4] x", "Reshape(x, s)", 6, "<int64[2] s = {2, #}>");
        add("Reshape with -1", "float[3,4] x", "Reshape(x, s)", 4, "<int64[2] s = {-1, #}>");
        add("Reshape with a dynamic batch", "float[n,3,4] x", "Reshape(x, s)", 12, "<int64[2] s = {0, #}>");
        add("Conv", "float[1,#,4,4] x, float[4,2,3,3] w", "Conv(x, w)", 2);
        add("Conv in groups", "float[1,#,4,4] x, float[4,2,3,3] w", "Conv<group = 2>(x, w)", 4);
        add("ConvTranspose", "float[1,#,4,4] x, float[4,2,3,3] w", "ConvTranspose(x, w)", 4);
        add("BatchNormalization", "float[1,#,2,2] x, float[3] p", "BatchNormalization(x, p, p, p, p)", 3);
        add("InstanceNormalization", "float[1,#,2,2] x, float[3] p", "InstanceNormalization(x, p, p)", 3);
        add("Gemm", "float[2,#] a, float[4,3] b, float[4] c", "Gemm<transB = 1>(a, b, c)", 3);
        add("Gemm's addend", "float[2,3] a, float[3,4] b, float[#] c", "Gemm(a, b, c)", 4);
        add("MatMul", "float[n,2,#] a, float[3,4] b", "MatMul(a, b)", 3);
        add("MatMul with a vector", "float[2,#] a, float[3] b", "MatMul(a, b)", 3);
    }

    void sizesThatDoNotFitAreErrors() {
        QFETCH(const QString, graph);
        QFETCH(const int, fitting);
        for (const int opset : {7, 9, 11, 13, 18, 21})
            for (const int size : {fitting, fitting + 1}) {
                const VersionPtr version = inOpset(opset, replaced(graph.toStdString(), "#", std::to_string(size)));
                QCOMPARE(runtimeErrorOf(version->model).empty(), size == fitting);
                QCOMPARE(describeCounts(version->analysis.problems), size == fitting ? "" : "1 error");
            }
    }

    void aBiasThatIsTooShortIsAnError() {
        const VersionPtr version =
            parse("g (float[1,2,4,4] x, float[4,2,3,3] w, float[3] b) => (float[] y) { y = Conv(x, w, b) }");
        QVERIFY_CONTAINS(version->analysis.problems.at(0).message.c_str(),
                         "Its bias is for 3 channels, and there are 4");
    }

    void whatOnlyDepartsFromTheSpecificationIsAWarning() {
        const std::string ports = "g (float[2] x) => (float[2] y) ";
        const std::string constant = "k = Constant<value_float = 1.0>() ";
        const std::string inOpset12 = R"(<ir_version: 8, opset_import: ["" : 12]> )";
        const std::array graphs{ports + "{ y = Neg(a)  a = Relu(x) }", ports + "{ y = com.microsoft.Gelu(x) }",
                                ports + "{ " + constant + constant + "y = Add(x, k) }",
                                inOpset12 + ports + "{ y = LayerNormalization(x, x) }",
                                ports + "<float[5] a> { a = Relu(x)  y = Neg(a) }"};
        for (const std::string& graph : graphs) {
            QCOMPARE(runtimeErrorOf(parse(graph)->model), "");
            QCOMPARE(describeCounts(parse(graph)->analysis.problems), "1 warning");
        }
    }

    void theSameInOtherPlacesIsAnError() {
        for (const std::string graph : {R"(g (float[2] x, bool c) => (float[2] y) { y = If(c) <
                     then_branch = t () => (float[2] p) { p = Neg(a)  a = Relu(x) }, else_branch = e () => (float[2] q) { q = Abs(x) }> })",
                                        "g (float[2] x) => (int64[2] y) { y = Neg(x) }"}) {
            QVERIFY2(!runtimeErrorOf(parse(graph)->model).empty(), graph.c_str());
            QCOMPARE(describeCounts(parse(graph)->analysis.problems), "1 error");
        }
    }

    void whatCouldNotBeCheckedIsNamed() {
        QCOMPARE(describe(findUnchecked(*parse("g (float[n] x) => (float[n] y) { y = Neg(x) }"))), "");
        QCOMPARE(
            describe(findUnchecked(*parse("g (float[2] x) => (float[2] y) { a = local.Plugin(x)  y = Neg(a) }"))),
            "1 node could not be checked, for lack of a definition of local.Plugin. The shapes at 1 node could not be "
            "checked, as they are not known before a run.");
    }
};

QTEST_GUILESS_MAIN(TestSeverity)
#include "test_severity.moc"
