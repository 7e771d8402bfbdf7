#include "core/base/text.h"
#include "core/edits/onnx/precision/calibration.h"
#include "core/edits/onnx/precision/quantize.h"
#include "core/formats/npz.h"
#include "core/graph/tensor_data.h"
#include "core/recipes/action.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_tangle.h"
#include "tests/support/running.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

std::string operatorsOf(const VersionPtr& version) {
    std::vector<std::string> types;
    for (const NodeId node : version->model.graph(version->model.root).nodes)
        types.push_back(version->model.node(node).op.type);
    return joined(types, " ");
}

std::string layers(const std::string& between, const std::string& more = "") {
    return text("g (float[4,16] x) => (float[4,16] y) <{}, {}, {}{}> {{ [first] a = MatMul(x, u)  {}  [last] y = "
                "Gemm(b, v, bias) }}",
                someWeight("u", {16, 16}), someWeight("v", {16, 16}), someWeight("bias", {16}), more, between);
}

void writeSample(const Path& path, const std::vector<double>& numbers) {
    writeFiles(planFile(
        path,
        contentFrom(npzBytes({{"x", makeTensor(ElementType::Float32, {std::ssize(numbers) / 16, 16}, numbers)}}))));
}

} // namespace

class TestPrecision : public QObject {
    Q_OBJECT

    Outcome performed(const VersionPtr& version, const Step& step) const {
        return perform(version, {{step}, true}, {.runtime = &m_worker.runtime()});
    }

    double sqnrOf(const VersionPtr& source, const VersionPtr& result, const std::string& samples = "") const {
        return Calibration(m_worker.runtime(), source, samples).sqnrOf(result);
    }

    Step quantization(const std::map<std::string, Argument, std::less<>>& more = {}) const {
        Step step{"quantize", more};
        step.arguments.insert({{"to", std::string("int8")}, {"samples", m_samples.path().string()}});
        return step;
    }

    RunWorker m_worker{{}};
    Folder m_samples;

private Q_SLOTS:
    void initTestCase() {
        std::mt19937 random(static_cast<unsigned>(m_samples.listing().size()));
        std::normal_distribution<double> normal;
        for (int sample = 0; sample < 6; ++sample) {
            std::vector<double> numbers(64);
            std::ranges::generate(numbers, [&] { return normal(random); });
            writeSample(m_samples / text("{}.npz", sample), numbers);
        }
    }

    void halvesNeedCastsOnlyAtThePortsAndGoBackWithout() {
        const VersionPtr source = parse(layers("b = Relu(a)"));
        const VersionPtr halves = afterSteps(source, "{'edit': 'convert_precision', 'to': 'float16'}");
        QCOMPARE(operatorsOf(halves), "Cast MatMul Relu Gemm Cast");
        QCOMPARE(typeOf(halves, "u"), "float16 16×16");
        QCOMPARE(typeOf(halves, "y"), "float32 4×16");
        QCOMPARE(dump(afterSteps(halves, "{'edit': 'convert_precision', 'to': 'float32'}")->model),
                 dump(source->model));
        const VersionPtr ports =
            afterSteps(source, "{'edit': 'convert_precision', 'to': 'bfloat16', 'convert_ports': true}");
        QCOMPARE(operatorsOf(ports), "MatMul Relu Gemm");
        QCOMPARE(typeOf(ports, "y"), "bfloat16 4×16");
        QCOMPARE(operatorsOf(afterSteps(source, "{'edit': 'convert_precision', 'to': 'float16', 'nodes': ['first']}")),
                 "Cast MatMul Cast Relu Gemm");
    }

    void whatNeedsFloat32KeepsIt() {
        const auto converted = [](const std::string& graph, const std::string& more = "") {
            return afterSteps(parse(graph),
                              "{'edit': 'convert_precision', 'to': 'float16', 'as_given': true" + more + "}");
        };
        QCOMPARE(
            typeOf(converted("g (float[1,1,2,2] x) => (y) <float[4] s = {1, 1, 2, 2}> { y = Resize(x, , s) }"), "s"),
            "float32 4");
        QCOMPARE(
            typeOf(converted("g (float[N] x) => (y) { n = Size(x)  f = Cast<to = 1>(n)  r = Sqrt(f)  y = Div(x, r) }"),
                   "f"),
            "float32 scalar");
        QCOMPARE(typeOf(converted("g (float[2] x, int64[2] at) => (y) <float k = {0.1}> { p = Cast<to = 1>(at)  a = "
                                  "Mul(p, k)  s = Sin(a)  y = Mul(x, s) }"),
                        "a"),
                 "float32 2");
        QCOMPARE(typeOf(converted("g (float[2] x) => (y) <float k = {1e6}> { a = Mul(x, k)  y = Tanh(a) }"), "k"),
                 "float32 scalar");
        const VersionPtr masked =
            converted("g (float[2] x) => (y) <float[2] mask = {0, -3e38}> { a = Add(x, mask)  y = Softmax(a) }");
        QCOMPARE(spell(Datum::of(constantOf(masked->model, valueAt(masked, "mask")))), "0, -65504");
        QCOMPARE(operatorsOf(
                     converted("g (float[2,2] x) => (y) { a = Exp(x)  t = Transpose(a)  u = Flatten(t)  y = Exp(u) }",
                               ", 'keep_ops': ['Exp']")),
                 "Exp Transpose Flatten Exp");
    }

    void nodesThatWouldOverflowStayInFloat32() {
        const VersionPtr source =
            parse(layers("l = Mul(a, k)  [square] s = Mul(l, l)  m = ReduceMean(s)  r = Sqrt(m)  b = Div(l, r)",
                         ", float k = {900}"));
        for (const bool hasSamples : {true, false}) {
            Step step{"convert_precision", {{"to", std::string("float16")}}};
            if (hasSamples)
                step.arguments["samples"] = m_samples.path().string();
            const Outcome outcome = performed(source, step);
            QCOMPARE(typeOf(outcome.version, "s"), "float32 4×16");
            QCOMPARE(typeOf(outcome.version, "a"), "float16 4×16");
            QCOMPARE_GT(sqnrOf(source, outcome.version), 45);
            QCOMPARE(bytesOf(perform(source, {outcome.steps}).version->model), bytesOf(outcome.version->model));
        }
    }

    void randomModelsComputeInHalvesWithTheirSubgraphsAndFunctions() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = parse(randomTangle(random, 8));
            const VersionPtr result =
                performed(source, {"convert_precision", {{"to", std::string("float16")}}}).version;
            QCOMPARE(runtimeErrorOf(result->model), "");
            QVERIFY2(sqnrOf(source, result) >= 35, dump(result->model).c_str());
        }
    }

    void aLargeWeightIsConvertedAsItIsRead() {
        std::vector<double> numbers(300'001);
        std::ranges::generate(numbers, [next = 0]() mutable { return next++ % 15 - 7; });
        const TensorPtr source = makeTensor(ElementType::Float32, {std::ssize(numbers)}, numbers);
        for (const ElementType element : {ElementType::Float16, ElementType::Int4}) {
            const TensorPtr derived = derivedFrom(source, element, [](std::int64_t, std::span<double>) {});
            QCOMPARE(derived->data.isInMemory(), element == ElementType::Int4);
            QCOMPARE(derived->packed(), packNumbers(element, numbers));
            QCOMPARE(derived->data.read(1001, 6), derived->packed().substr(1001, 6));
        }
    }

    void layersGetPairsAndTheHistoryNeedsNoSamples() {
        const VersionPtr source = parse(layers("b = Relu(a)"));
        for (const std::string method : clippingNames) {
            const Outcome outcome = performed(source, quantization({{"method", method}}));
            QCOMPARE(replaced(replaced(operatorsOf(outcome.version), "DequantizeLinear", "D"), "QuantizeLinear", "Q"),
                     "D Q D MatMul Relu Q D D D Gemm");
            QCOMPARE(typeOf(outcome.version, "u_scale"), "float32 16");
            QCOMPARE(typeOf(outcome.version, "bias_quantized"), "int32 16");
            QCOMPARE_GT(sqnrOf(source, outcome.version, m_samples.path()), 30);
            QVERIFY(!outcome.steps.front().arguments.contains("samples"));
            QCOMPARE(bytesOf(perform(source, {outcome.steps}).version->model), bytesOf(outcome.version->model));
            const VersionPtr restored = afterSteps(outcome.version, "{'edit': 'dequantize'}");
            QCOMPARE(operatorsOf(restored), "MatMul Relu Gemm");
            QCOMPARE_GT(sqnrOf(source, restored), 35);
        }
    }

    void weightsAloneGoToInt8OrToBlocksOfInt4() {
        const VersionPtr source = parse(layers("b = Relu(a)"));
        const VersionPtr bytes = afterSteps(source, "{'edit': 'quantize', 'to': 'int8', 'keep': ['last']}");
        QCOMPARE(operatorsOf(bytes), "DequantizeLinear MatMul Relu Gemm");
        const VersionPtr nibbles = afterSteps(source, "{'edit': 'quantize', 'to': 'int4', 'block_size': 6}");
        QCOMPARE(typeOf(nibbles, "u_quantized"), "int4 16×16");
        QCOMPARE(typeOf(nibbles, "u_scale"), "float32 3×16");
        QCOMPARE_GT(sqnrOf(source, nibbles), 15);
        QVERIFY(computeTheSame(afterSteps(nibbles, "{'edit': 'dequantize'}")->model, nibbles->model));
    }

    void theSearchKeepsTheLayerThatIsToBlame() {
        // One channel is so large that the others get few steps.
        const VersionPtr source =
            parse(layers("s = Sin(a)  w = Mul(s, k)  [touchy] m = MatMul(w, back)  b = Tanh(m)",
                         ", float[16] k = {300, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, float[16,16] back = {" +
                             joined(std::vector<std::string>(16, "0"), ",") + "," +
                             joined(std::vector<std::string>(240, "0.1"), ",") + "}"));
        const std::vector<LayerError> errors = measureQuantization(source, quantization(), m_worker.runtime());
        QCOMPARE(namesOf(source->model, std::ranges::min(errors, {}, &LayerError::sqnr).nodes), "touchy");
        const Outcome outcome = performed(source, quantization({{"min_sqnr", 25.0}}));
        QCOMPARE(std::get<std::vector<std::string>>(outcome.steps.front().arguments.at("keep")),
                 std::vector<std::string>{"touchy"});
        QCOMPARE_GE(sqnrOf(source, outcome.version, m_samples.path()), 25);
        QVERIFY_CONTAINS(refusalOf([&] { performed(source, quantization({{"min_sqnr", 150.0}})); }),
                         "only if no layer");
    }

    void badSamplesAreNamedWithTheirCause() {
        const VersionPtr source = parse(layers("b = Relu(a)"));
        const Folder folder;
        const auto refusal = [&](const Path& path) {
            return refusalOf([&] { performed(source, quantization({{"samples", path.string()}})); });
        };
        QVERIFY_CONTAINS(refusal(folder / "gone"), "gone' do not exist");
        QVERIFY_CONTAINS(refusal(folder.path()), "no samples in");
        std::vector<double> numbers(64, 1);
        writeSample(folder / "a.npz", numbers);
        QVERIFY_CONTAINS(refusal(folder.path()), "all alike");
        numbers[3] = std::nan("");
        writeSample(folder / "b.npz", numbers);
        QVERIFY_CONTAINS(refusal(folder.path()), "With 'b.npz': 'x' has 1 NaN");
        writeSample(folder / "b.npz", std::vector<double>(32, 2));
        QVERIFY_CONTAINS(refusal(folder.path()), "With 'b.npz'");
    }

    void dequantisingKeepsTheClippingThatStoodForAnActivation() {
        const auto restored = [](const std::string& steps) {
            return operatorsOf(afterSteps(
                parse("g (float[1,1,2,2] x) => (y) <" + steps + R"(> { a = Neg(x)  q = QuantizeLinear(a, s, z)
                p = MaxPool<kernel_shape = [2, 2]>(q)  y = DequantizeLinear(p, s, z) })"),
                "{'edit': 'dequantize'}"));
        };
        QCOMPARE(restored("float s = {0.013}, uint8 z = {0}"), "Neg Relu MaxPool");
        QCOMPARE(restored("float s = {0.0235294118}, int8 z = {-128}"), "Neg Clip MaxPool");
        QCOMPARE(restored("float s = {0.013}, uint8 z = {100}"), "Neg MaxPool");
    }

    void operatorsOnCodesAreDequantisedToo() {
        const std::string constants = "<float s = {0.02}, uint8 z = {128}, uint8[2,2] w = {10, 200, 90, 150}";
        for (const std::string nodes : {"q = QuantizeLinear(x, s, z)  p = QLinearMatMul(q, s, z, w, s, z, big, z)  y = "
                                        "DequantizeLinear(p, big, z)",
                                        "q, t, n = DynamicQuantizeLinear(x)  p = MatMulInteger(q, w, n, z)  c = "
                                        "Cast<to = 1>(p)  f = Mul(t, s)  y = Mul(c, f)"}) {
            const VersionPtr source =
                parse(text("g (float[8,2] x) => (float[8,2] y) {}, float big = {{0.07}}> {{ {} }}", constants, nodes));
            const VersionPtr result = afterSteps(source, "{'edit': 'dequantize'}");
            QCOMPARE(operatorsOf(result), "MatMul");
            QCOMPARE_GT(sqnrOf(source, result), 20);
        }
    }
};

QTEST_GUILESS_MAIN(TestPrecision)
#include "test_precision.moc"
