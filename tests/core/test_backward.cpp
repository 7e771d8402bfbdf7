#include "core/analysis/schedule/walkthrough.h"
#include "core/base/text.h"
#include "core/runtime/trace.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_model.h"
#include "tests/support/running.h"
#include "tests/support/runtime.h"

#include <numeric>

using namespace netwright;
using namespace netwright::test;

namespace {

std::vector<double> numbersOf(const Datum& datum) {
    return datum.tensor->numbers(100'000).value();
}

/// The largest difference, as a share of the largest gradient, between the derived gradients by all inputs and central
/// differences. The result `r` goes through a Sin, so that each of its elements has a slope of its own.
double worstErrorOf(const std::string& inputs, const std::string& nodes) {
    constexpr double nudge = 1.0 / 128;
    const VersionPtr forward = parse("g (" + inputs + ") => (float loss) { " + nodes +
                                     "  bent = Sin(r)  loss = ReduceSum<keepdims = 0>(bent) }");
    const Model& model = forward->model;
    const std::vector<ValueId> ports = valuesOf(model.graph(model.root).inputs);
    std::vector<std::string> names;
    Feed feed;
    std::mt19937 random = seeded(1);
    // Away from zero, where Log, Sqrt and Div have no slope.
    std::uniform_real_distribution<double> positive(0.4, 1);
    for (const auto& [port, datum] : feedOf(forward)) {
        std::vector<double> numbers = numbersOf(datum);
        std::ranges::generate(numbers, [&] { return positive(random); });
        feed[port] = Datum::of(makeTensor(ElementType::Float32, datum.tensor->sizes, numbers));
        names.push_back(model.value(port).name);
    }
    const VersionPtr trained = edited(forward, {{"add_backward", {{"weights", names}}}});
    const RunWorker worker({});
    const Feed derived = runModel(worker.runtime(), trained->model, feed);
    double worst = 0;
    double largest = 0;
    for (const ValueId port : ports) {
        const Datum& gradient = derived.at(valueAt(trained, "d_" + model.value(port).name));
        if (gradient.tensor->sizes != feed.at(port).tensor->sizes)
            return 1;
        const std::vector<double> slopes = numbersOf(gradient);
        const auto lossAt = [&](std::size_t element, double offset) {
            std::vector<double> numbers = numbersOf(feed.at(port));
            numbers[element] += offset;
            Feed moved = feed;
            moved[port] = Datum::of(makeTensor(ElementType::Float32, gradient.tensor->sizes, numbers));
            return numbersOf(runModel(worker.runtime(), model, moved).begin()->second).front();
        };
        for (std::size_t element = 0; element < slopes.size(); element += 1 + slopes.size() / 12) {
            const double measured = (lossAt(element, nudge) - lossAt(element, -nudge)) / (2 * nudge);
            worst = std::max(worst, std::abs(measured - slopes[element]));
            largest = std::max(largest, std::abs(measured));
        }
    }
    return worst / largest;
}

std::int64_t peakOf(const VersionPtr& version) {
    return Walkthrough(version, version->model.root, {}).peakBytes();
}

} // namespace

class TestBackward : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void gradientsAreThoseOfFiniteDifferences_data() {
        QTest::addColumn<std::string>("inputs");
        QTest::addColumn<std::string>("nodes");
        const auto add = [](const std::string& inputs, const std::string& nodes) {
            QTest::newRow((inputs + ": " + nodes).c_str()) << inputs << nodes;
        };
        for (const char* op :
             {"Neg", "Sigmoid", "Tanh", "Exp", "Log", "Sqrt", "Sin", "Cos", "Softmax", "LogSoftmax<axis = 0>",
              "Identity", "Flatten<axis = 2>", "Transpose", "Transpose<perm = [1, 2, 0]>", "ReduceSum",
              "ReduceMean<keepdims = 0>", "GlobalAveragePool"})
            add("float[2,3,2] a", text("r = {}(a)", op));
        for (const char* op : {"Add", "Sub", "Mul", "Div"})
            add("float[2,1,3] a, float[2,1] b", text("r = {}(a, b)", op));
        add("float[2,3] a", "r = Mul(a, a)");
        add("float[3] a, float[3] b", "r = Sum(a, b, a)");
        add("float[4] a", "k = Constant<value = float[4] {1, -1, 1, -1}>()  m = Mul(a, k)  r = Relu(m)");
        add("float[4] a", "k = Constant<value = float {3}>()  r = Pow(a, k)");
        add("float[2,3,2] a", "k = Constant<value = int64[1] {-2}>()  r = ReduceMean<keepdims = 0>(a, k)");
        add("float[2,3] a", "k = Constant<value = int64[2] {3, -1}>()  r = Reshape(a, k)");
        add("float[2,1,2,3] a, float[2,3,2] b", "r = MatMul(a, b)");
        add("float[2,3] a, float[3,4] b, float[4] c", "r = Gemm<alpha = 0.5, beta = 2.0>(a, b, c)");
        add("float[3,2] a, float[3,4] b", "r = Gemm<transA = 1>(a, b)");
        add("float[2,3] a, float[4,3] b", "r = Gemm<transB = 1>(a, b)");
        add("float[3,2] a, float[4,3] b, float[2,1] c", "r = Gemm<transA = 1, transB = 1>(a, b, c)");
        add("float[2,2,4,4] a, float[3,2,2,2] b, float[3] c", "r = Conv(a, b, c)");
        add("float[1,1,6,7] a, float[2,1,3,2] b", "r = Conv<strides = [2, 3], pads = [1, 0, 1, 1]>(a, b)");
        add("float[1,1,8] a, float[1,1,2] b", "r = Conv<dilations = [2], strides = [2]>(a, b)");
        add("float[1,1,8] a, float[1,1,2] b", "r = Conv<dilations = [3], pads = [2, 1]>(a, b)");
    }

    void gradientsAreThoseOfFiniteDifferences() {
        QFETCH(std::string, inputs);
        QFETCH(std::string, nodes);
        QCOMPARE_LT(worstErrorOf(inputs, nodes), 5e-3);
    }

    void allObstaclesAreNamedAtOnce() {
        const VersionPtr version =
            parse("g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { a = Mul(x, w)  b = Erf(a)  y = Atan(b) }");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'add_backward'}"); }),
                         "Atan has no rule. Erf has no rule.");
        const VersionPtr dynamic = parse("g (float[N,2] x) => (float[N,2] y) <float[2] w = {1, 2}> { y = Mul(x, w) }");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(dynamic, "{'edit': 'add_backward'}"); }),
                         "a number for every dimension");
    }

    void recomputingLowersThePeakAndKeepsTheResults() {
        const VersionPtr forward = parse(R"(g (float[256] x) => (float y) {
            a = Tanh(x)  b = Tanh(a)  c = Tanh(b)  d = Tanh(c)  y = ReduceSum<keepdims = 0>(d) })");
        const VersionPtr trained = afterSteps(forward, "{'edit': 'add_backward', 'weights': ['x']}");
        QCOMPARE_GT(peakOf(trained), peakOf(forward));
        const VersionPtr leaner = afterSteps(trained, "{'edit': 'recompute', 'values': ['a', 'b']}");
        QCOMPARE(peakOf(leaner), peakOf(trained) - 2048);
        QVERIFY(computeTheSame(leaner->model, trained->model));
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(forward, "{'edit': 'recompute', 'values': ['a']}"); }),
                         "only one consumer");
    }
};

QTEST_GUILESS_MAIN(TestBackward)
#include "test_backward.moc"
