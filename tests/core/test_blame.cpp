#include "core/debug/blame.h"
#include "core/debug/dump.h"
#include "core/debug/reduction.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"
#include "ui/debug/images.h"

#include "tests/support/random_model.h"
#include <random>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string layers =
    R"(g (float[1,2] x) => (float[1,2] y) <float[2,2] u = {1, 0, 0, 1}, float[2,2] v = {1, 0, 0, 1}> {
    [one] a = MatMul(x, u)  [clip] r = Relu(a)  [two] y = MatMul(r, v) })";

Datum floats(std::vector<std::int64_t> sizes, const std::vector<double>& numbers) {
    return Datum::of(makeTensor(ElementType::Float32, std::move(sizes), numbers));
}

Blame blameOf(const VersionPtr& first, const VersionPtr& second) {
    const Folder folder;
    std::vector<double> numbers;
    for (int at = 0; at < 20; ++at)
        numbers.push_back(at % 3 == 0 ? -0.13 * at : 0.31 * at);
    writeFiles(planData(folder / "all.npz", {{"x", floats({10, 2}, numbers)}}));
    return blameLayers(RunWorker({}).runtime(), *first, *second, diffModels(first->model, second->model).values,
                       SampleSet(first->model, folder / "all.npz", {}, qtImages()));
}

std::string ranking(const Blame& blame, const Model& model) {
    std::vector<std::string> parts;
    for (const Blame::Layer& layer : blame.worstFirst())
        parts.push_back(text("{} {:.0f}", model.node(layer.node).name, layer.ownSqnr));
    return joined(parts, ", ");
}

} // namespace

class TestBlame : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachLayerIsJudgedAlone() {
        const VersionPtr first = parse(layers);
        const Blame blame =
            blameOf(first, parse(replaced(replaced(layers, "u = {1, 0, 0, 1}", "u = {1.001, 0, 0, 1.001}"),
                                          "v = {1, 0, 0, 1}", "v = {1.1, 0, 0, 1.1}")));
        QCOMPARE(ranking(blame, first->model), "two 20, one 60, clip 200");
        QCOMPARE(describe(blame.outputs.at(0)), "19.9 dB · cosine 1.00000 · top-1 100%");
    }

    void aReluFoldedIntoQuantisationIsNoError() {
        const VersionPtr first = parse(layers);
        const Blame blame = blameOf(first, parse(R"(g (float[1,2] x) => (float[1,2] y)
            <float[2,2] u = {1, 0, 0, 1}, float[2,2] v = {1, 0, 0, 1}, float s = {0.03}, uint8 z = {0}> {
            [one] r = MatMul(x, u)  q = QuantizeLinear(r, s, z)  d = DequantizeLinear(q, s, z)  [two] y = MatMul(d, v) })"));
        QCOMPARE(first->model.node(blame.worstFirst().front().node).name, "one");
        QCOMPARE_GT(blame.worstFirst().front().ownSqnr, 45);
        QCOMPARE(blame.worstFirst().back().ownSqnr, bestSqnr);
    }

    void theQuickSumsAreThoseOfTheDefinition() {
        std::mt19937 random = seeded(1);
        std::normal_distribution<double> noise;
        std::vector<double> xs(10'000);
        std::ranges::generate(xs, [&] { return noise(random); });
        std::vector<double> ys = xs;
        for (double& y : ys)
            y += noise(random) / 100;
        xs[5000] = ys[5000] = -HUGE_VAL;
        const auto sumsIn = [&](ElementType element) {
            Agreement sums;
            sums.add(element, makeTensor(element, {10'000}, xs)->packed(), element,
                     makeTensor(element, {10'000}, ys)->packed(), 10'000);
            return sums;
        };
        QCOMPARE_LT(std::abs(sumsIn(ElementType::Float32).sqnr() - sumsIn(ElementType::Float64).sqnr()), 1e-3);
        QCOMPARE_LT(std::abs(sumsIn(ElementType::Float32).cosine() - sumsIn(ElementType::Float64).cosine()), 1e-7);
        QCOMPARE_LT(std::abs(sumsIn(ElementType::Float32).sqnr() - 40), 0.3);
    }

    void aDumpPairsByNameInAnyLayout() {
        const VersionPtr version =
            parse("g (float[1,2,1,3] x) => (float[1,2,1,3] y) { net_a = Neg(x)  [wrong] b = Abs(net_a)  y = Neg(b) }");
        const Folder folder;
        writeFiles(planData(folder / "dump.npz", {{"x", floats({1, 2, 1, 3}, {1, 2, 3, 4, 5, 6})},
                                                  {"/net/a:0", floats({1, 1, 3, 2}, {-1, -4, -2, -5, -3, -6})},
                                                  {"b", floats({6}, {1, 2, 3, 4, 5, 7})},
                                                  {"fused", floats({1}, {0})}}));
        const Dump dump = readDump(folder / "dump.npz", version->model);
        const Feed feed = makeFeed(version->model, {dump.inputsOf(version->model), false});
        QCOMPARE(
            describe(compareWithDump(RunWorker({}).runtime(), version, feed, dump), version->model, usualDumpTolerance),
            "They first diverge at 'wrong' (Abs): off by 1 (14.3%). Of 2 values compared, the last before it to agree "
            "is 'net_a'. Not compared: 'fused'.");
    }

    void reducingKeepsNodesThatLieApart() {
        const VersionPtr version =
            parse("g (float[2] x) => (float[2] y) { a = Neg(x)  b = Exp(a)  c = Abs(b)  d = Relu(c)  "
                  "e = Neg(d)  f = Tanh(e)  y = Abs(f) }");
        const RunWorker worker({});
        const Trace trace = traceModel(worker.runtime(), version, feedOf(version, {{"x", "0, 0"}}));
        const Excerpts excerpts(worker.runtime(), trace);
        const Reduction found = reduce(excerpts, trace.nodes, [](const Excerpt& excerpt) {
            return dump(excerpt.model).contains("Exp") && dump(excerpt.model).contains("Tanh");
        });
        QCOMPARE(dump(found.excerpt.model), "a,e → b,f: b=Exp(a) f=Tanh(e)");
        QCOMPARE(spell(excerpts.dataFor(found.excerpt).at(1).second), "-1, -1");
    }
};

QTEST_GUILESS_MAIN(TestBlame)
#include "test_blame.moc"
