#include "core/analysis/query/summary.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"
#include "tests/support/runtime.h"

#include <random>
#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

using Weights = std::map<std::string, std::vector<std::int64_t>>;

/// The layer `stem` makes 8 channels of 2×2 from the weights `w`, of which the filters in `silent` are zero.
VersionPtr network(const std::string& nodes, Weights weights, const std::vector<int>& silent = {},
                   const std::string& functions = "") {
    Model model =
        parse(
            R"(g (float[n,3,2,2] x, bool c) => (float[] y) <int64[2] parts = {3, 5}, int64[1] zero = {0}, int64[1] one = {1},
        int64[1] three = {3}, int64[1] seven = {7}, int64[2] flat = {0, 32}, int64[1] all = {32}, int64 rounds = {2}> {
        [stem] a = Conv(x, w) )" +
            nodes + "}" + functions)
            ->model;
    weights["w"] = {8, 3, 1, 1};
    std::mt19937 random = seeded(1);
    for (const auto& [name, sizes] : weights) {
        std::vector<double> numbers(Tensor{.sizes = sizes}.elementCount());
        for (int at = 0; double& number : numbers)
            number = name == "w" && std::ranges::contains(silent, at++ / 3)
                         ? 0
                         : static_cast<double>(1 + random() % 100) / 100;
        model.addWeight(Addresses(model).value(name), makeTensor(ElementType::Float32, sizes, numbers));
    }
    return makeVersion(model);
}

VersionPtr without(const VersionPtr& version, const std::vector<int>& channels) {
    const std::vector<std::string> words(
        std::from_range, channels | std::views::transform([](int channel) { return std::to_string(channel); }));
    return edited(version,
                  text(R"([{{"edit": "prune_channels", "node": "stem", "channels": [{}]}}])", joined(words, ",")));
}

struct Case {
    std::string nodes;
    Weights weights;
    std::vector<int> channels;
    /// A weight, and its shape afterwards.
    std::string witness;
    std::string shape;
    std::string functions;
};

const std::vector<Case> cases{
    {"r = Relu(a)  d = Conv<group = 8>(r, k)  s = Add(r, d)  y = Conv(s, v)",
     {{"k", {8, 1, 1, 1}}, {"v", {2, 8, 1, 1}}},
     {1, 6},
     "k",
     "6×1×1×1"},
    {"d = Conv<group = 8>(a, k)  y = Conv(d, v)", {{"k", {16, 1, 1, 1}}, {"v", {2, 16, 1, 1}}}, {2}, "v", "2×14×1×1"},
    {"d = Conv<group = 4>(a, k)  y = Conv(d, v)", {{"k", {12, 2, 1, 1}}, {"v", {2, 12, 1, 1}}}, {2, 3}, "k", "9×2×1×1"},
    {"d = Conv<group = 2>(a, k)  y = Conv(d, v)", {{"k", {6, 4, 1, 1}}, {"v", {2, 6, 1, 1}}}, {0, 7}, "k", "6×3×1×1"},
    {"y = ConvTranspose<group = 2>(a, k)", {{"k", {8, 3, 2, 2}}}, {1, 4}, "k", "6×3×2×2"},
    {"j = Concat<axis = 1>(x, a, a)  y = Conv(j, v)", {{"v", {2, 19, 1, 1}}}, {0, 5}, "v", "2×15×1×1"},
    {"p, q = Split<axis = 1>(a, parts)  e = Conv(p, k)  f = Conv(q, v)  y = Add(e, f)",
     {{"k", {2, 3, 1, 1}}, {"v", {2, 5, 1, 1}}},
     {0, 4, 5},
     "v",
     "2×3×1×1"},
    {"p, q = Split<axis = 1, num_outputs = 2>(a)  e = Conv(p, k)  f = Conv(q, k)  y = Add(e, f)",
     {{"k", {2, 4, 1, 1}}},
     {1},
     "k_1",
     "2×3×1×1"},
    {"p = Slice(a, three, seven, one)  y = Conv(p, v)", {{"v", {2, 4, 1, 1}}}, {1, 4}, "v", "2×3×1×1"},
    {"f = Reshape(a, flat)  y = Gemm<transB = 1>(f, v)", {{"v", {5, 32}}}, {3}, "v", "5×28"},
    {"s = Shape(x)  b = Gather(s, zero)  to = Concat<axis = 0>(b, all)  f = Reshape(a, to)  y = MatMul(f, v)",
     {{"v", {32, 5}}},
     {3},
     "v",
     "28×5"},
    {"s = Shape(a)  b = Conv(a, k)  y = Reshape(b, s)", {{"k", {8, 8, 1, 1}}}, {3}, "k", "8×7×1×1"},
    {"t = Transpose<perm = [0, 2, 3, 1]>(a)  f = Flatten(t)  y = Gemm(f, v)", {{"v", {32, 5}}}, {0, 3}, "v", "24×5"},
    {"m = GlobalAveragePool(a)  e = Conv(m, k)  g = Sigmoid(e)  s = Mul(a, g)  y = Conv(s, v)",
     {{"k", {8, 8, 1, 1}}, {"v", {2, 8, 1, 1}}},
     {5},
     "k",
     "7×7×1×1"},
    {R"(b = If(c) <then_branch = t () => (float[n,8,2,2] p) { p = Relu(a) }, else_branch = e () => (float[n,8,2,2] q) { q = Conv(a, k) }>
        z = Mul(a, b)  y = Conv(z, v))",
     {{"k", {8, 8, 1, 1}}, {"v", {2, 8, 1, 1}}},
     {2},
     "k",
     "7×7×1×1"},
    {"b = local.Scale(a, k)  y = Conv(b, v)",
     {{"k", {8, 1, 1}}, {"v", {2, 8, 1, 1}}},
     {2},
     "k",
     "7×1×1",
     R"(<domain: "local", opset_import: ["" : 18]> Scale (p, f) => (q) { q = Mul(p, f) })"},
};

} // namespace

class TestChannels : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void removingChannelsThatAreZeroKeepsTheResults() {
        for (const auto& [nodes, weights, channels, witness, shape, functions] : cases) {
            const VersionPtr version = network(nodes, weights, channels, functions);
            VersionPtr pruned;
            QCOMPARE(refusalOf([&] { pruned = without(version, channels); }), "not refused");
            QCOMPARE(typeOf(pruned, witness), "float32 " + shape);
            QVERIFY2(computeTheSame(pruned->model, version->model), nodes.c_str());
        }
    }

    void aRatioAlwaysGivesAModelThatRuns() {
        for (const Case& one : cases) {
            const VersionPtr version = network(one.nodes, one.weights, {}, one.functions);
            const VersionPtr pruned = edited(version, R"([{"edit": "prune_channels", "ratio": 0.5}])");
            QCOMPARE(typeOf(pruned, "w"), "float32 4×3×1×1");
            QCOMPARE(outputShapes(pruned->model), outputShapes(version->model));
        }
    }

    void theWeakestGo() {
        const VersionPtr version = network("y = Conv(a, v)", {{"v", {2, 8, 1, 1}}}, {2, 7});
        QVERIFY(computeTheSame(edited(version, R"([{"edit": "prune_channels", "node": "stem", "ratio": 0.25}])")->model,
                               version->model));
    }

    void aWeightSharedWithAnUntouchedNodeIsCopied() {
        const VersionPtr version =
            network("b = Conv(a, v)  e = Conv(x, w)  f = Conv(e, v)  y = Add(b, f)", {{"v", {2, 8, 1, 1}}}, {4});
        const VersionPtr pruned = without(version, {4});
        QCOMPARE(typeOf(pruned, "e"), "float32 n×8×2×2");
        QCOMPARE(typeOf(pruned, "a"), "float32 n×7×2×2");
        QVERIFY(computeTheSame(pruned->model, version->model));
    }

    void whatBlocksIsNamed() {
        const auto refusal = [](const std::string& nodes, const Weights& weights, const std::vector<int>& channels) {
            return refusalOf([&] { without(network(nodes, weights), channels); });
        };
        QVERIFY_CONTAINS(refusal("y = Relu(a)", {}, {1}), "'y' is an output of the model");
        QVERIFY_CONTAINS(refusal("[odd] y = ArgMax<axis = 1>(a)", {}, {1}), "'odd' (ArgMax) cannot lose");
        QVERIFY_CONTAINS(refusal("[half] y = Conv<group = 2>(a, k)", {{"k", {2, 4, 1, 1}}}, {1}),
                         "'half' (Conv) takes the channels of 'a' in 2 groups");
        QVERIFY_CONTAINS(refusal("y = Conv(a, v)", {{"v", {2, 8, 1, 1}}}, {8}), "no channel 8");
    }

    void aHalvedResNetLendsItsWeightsToTheWholeOne() {
        const VersionPtr whole = makeVersion(openModel(example("resnet50.onnx")));
        const VersionPtr half = edited(whole, R"([{"edit": "prune_channels", "ratio": 0.5}])");
        QCOMPARE_LT(countParameters(half->model), countParameters(whole->model) * 3 / 10);
        const Folder folder;
        folder.save("half.onnx", half->model);
        QVERIFY(computeTheSame(
            edited(whole, R"([{"edit": "load_weights", "file": "half.onnx"}])", folder.path())->model, half->model));
    }

    void depthwiseGroupsFollowLoadedWeights() {
        const VersionPtr version = network(cases[1].nodes, cases[1].weights);
        const Folder folder;
        const VersionPtr pruned = without(version, {0, 1, 2});
        folder.save("pruned.onnx", pruned->model);
        QVERIFY(computeTheSame(
            edited(version, R"([{"edit": "load_weights", "file": "pruned.onnx"}])", folder.path())->model,
            pruned->model));
    }
};

QTEST_GUILESS_MAIN(TestChannels)
#include "test_channels.moc"
