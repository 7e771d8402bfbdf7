// Other tests rest on the oracle, so it must be able to say no.

#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

class TestOracle : public QObject {
    Q_OBJECT

    static bool agree(const std::string& a, const std::string& b, OutputNames names = OutputNames::Same) {
        return computeTheSame(parse(a)->model, parse(b)->model, names);
    }

private Q_SLOTS:
    void acceptsAnotherWayToTheSameResult() {
        QVERIFY(agree("g (float[n] x) => (float[n] y) { y = Add(x, x) }",
                      "g (float[n] x) => (float[n] y) <float two = {2}> { y = Mul(x, two) }"));
    }

    void seesAnotherShape() {
        const std::string reshape = "g (float[6] x) => (float[?,?] y) <int64[2] s = {2, 3}> { y = Reshape(x, s) }";
        QVERIFY(!agree(reshape, replaced(reshape, "2, 3", "3, 2")));
    }

    void seesAnotherType() {
        QVERIFY(!agree("g (float[2] x) => (float[2] y) { y = Identity(x) }",
                       "g (float[2] x) => (double[2] y) { y = Cast<to = 11>(x) }"));
    }

    void seesAnotherName() {
        const std::string model = "g (float[2] x) => (float[2] out) { out = Neg(x) }";
        QVERIFY(!agree(model, replaced(model, "out", "z")));
        QVERIFY(agree(model, replaced(model, "out", "z"), OutputNames::Any));
    }

    void seesAMissingOutput() {
        QVERIFY(!agree("g (float[2] x) => (float[2] y, float[2] z) { y = Neg(x)  z = Abs(x) }",
                       "g (float[2] x) => (float[2] y) { y = Neg(x) }"));
    }

    void seesLargeIntegersThatAreOneApart() {
        const std::string model = "g (int64[1] x) => (int64[1] y) <int64 k = {1000000}> { y = Add(x, k) }";
        QVERIFY(!agree(model, replaced(model, "1000000", "1000001")));
    }

    void seesASizeThatWasFrozen() {
        QVERIFY(!agree("g (float[n] x) => (int64[1] y) { y = Shape(x) }",
                       "g (float[n] x) => (int64[1] y) { y = Constant<value = int64[1] {2}>() }"));
    }

    void fillsEachInputWithItsOwnType() {
        const Exchange ran =
            exchangeWith(parse("g (int32[2] i, double[9] d, float16[9] h) => (int32[2] y) { y = Neg(i) }")->model);
        QCOMPARE(ran.outputs.at(0).second->numbers(2).value(), (std::vector{-2.0, -2.0}));
        for (const auto& [name, input] : std::span(ran.inputs).subspan(1)) {
            const auto [lowest, highest] = std::ranges::minmax(input->numbers(9).value());
            QVERIFY2(lowest >= -1 && lowest < 0 && highest > 0 && highest <= 1, name.c_str());
        }
    }
};

QTEST_GUILESS_MAIN(TestOracle)
#include "test_oracle.moc"
