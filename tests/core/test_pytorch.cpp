#include "core/codegen/pytorch.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "tests/support/foreign_models.h"
#include "tests/support/runtime.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

using namespace netwright;
using namespace netwright::test;

namespace {

QString codeOf(const VersionPtr& version, const ExportRequest& request = {}) {
    return QString::fromStdString(exportToPyTorch(version, request).text());
}

VersionPtr opened(std::string_view name) {
    return makeVersion(openModel(example(name)));
}

std::string withOpset(int opset, const std::string& graph) {
    return text("<ir_version: 9, opset_import: [\"\" : {}]> {}", opset, graph);
}

constexpr const char* twoLayers = R"(g (float[n,2] x) => (float[n,2] y) <float[2,2] w = {1, 2, 3, 4}> {
    ["/first/MatMul"] a = MatMul(x, w)  ["/first/Relu"] b = Relu(a)
    ["/second/MatMul"] c = MatMul(b, w)  ["/second/Add"] y = Add(c, b) })";

} // namespace

class TestPyTorch : public QObject {
    Q_OBJECT

    struct Reply {
        QJsonObject facts;
        NamedTensors outputs;
    };

    Reply ask(const Script& script, const NamedTensors& inputs, bool trains = false) {
        const Folder folder;
        writeFiles(planScript(script, folder / "model.py"));
        writeFiles(planFile(folder / "inputs.npz", contentFrom(npzBytes(inputs))));
        const QJsonObject request{{"folder", folder.path().c_str()}, {"trains", trains}};
        m_python.write(QJsonDocument(request).toJson(QJsonDocument::Compact) + '\n');
        while (!m_python.canReadLine())
            if (!m_python.waitForReadyRead(300'000))
                throw std::runtime_error("Python did not answer: " + m_python.readAllStandardError().toStdString());
        const QJsonObject facts = QJsonDocument::fromJson(m_python.readLine()).object();
        if (facts.contains("error"))
            throw std::runtime_error(facts["error"].toString().toStdString());
        return {facts, readNpz(folder / "outputs.npz")};
    }

    /// How the script's results differ from ONNX Runtime's, or nothing.
    QString differenceOf(const VersionPtr& version, const SizeValues& sizes = {}, const ExportRequest& request = {}) {
        const Script script = exportToPyTorch(version, request);
        for (const bool flag : {false, true}) {
            const Exchange expected = exchangeWith(convertToOnnx(version->model, {}), flag, sizes);
            const NamedTensors outputs = ask(script, expected.inputs).outputs;
            if (outputs.size() != expected.outputs.size())
                return "another number of outputs";
            for (const auto& [got, wanted] : std::views::zip(outputs, expected.outputs)) {
                const auto isClose = [](double x, double y) {
                    return x == y || std::abs(x - y) <= 1e-3 * std::max(1.0, std::abs(y));
                };
                if (got.second->type() != wanted.second->type() ||
                    !std::ranges::equal(*got.second->numbers(INT32_MAX), *wanted.second->numbers(INT32_MAX), isClose))
                    return QString::fromStdString(wanted.first + " in\n" + script.text());
            }
        }
        return {};
    }

    QProcess m_python;

private Q_SLOTS:
    void initTestCase() {
        m_python.start(qEnvironmentVariable("NETWRIGHT_PYTHON", "python3"), {SOURCE_FOLDER "/tests/pytorch/serve.py"});
        QVERIFY2(m_python.waitForStarted(), "NETWRIGHT_PYTHON must name a Python with torch. ./dev test sets it.");
    }

    void cleanupTestCase() {
        m_python.closeWriteChannel();
        m_python.waitForFinished();
    }

    void followsOnnx_data() {
        QTest::addColumn<std::string>("syntax");
        const auto onPicture = [](const char* name, const std::string& node, const std::string& weights = "",
                                  int opset = 18) {
            QTest::newRow(name) << withOpset(opset, text("g (float[1,2,5,6] x) => (y) <{}> {{ y = {} }}",
                                                         weights.empty() ? "int64 unused = {0}" : weights, node));
        };
        const std::string kernel = someWeight("w", {3, 2, 2, 3});
        onPicture("uneven padding", "Conv<pads=[0,2,1,0]>(x, w)", kernel);
        onPicture("same lower", R"(Conv<auto_pad="SAME_LOWER", strides=[2,2]>(x, w))", kernel);
        onPicture("transposed", "ConvTranspose<strides=[2,2], pads=[1,0,0,1], output_padding=[1,0]>(x, w)",
                  someWeight("w", {2, 3, 2, 3}));
        onPicture("ceil mode", "MaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1, pads=[0,1,0,0]>(x)");
        onPicture("average without pads", "AveragePool<kernel_shape=[3,3], pads=[2,1,0,1]>(x)");
        onPicture("average with pads", "AveragePool<kernel_shape=[3,3], pads=[2,1,0,1], count_include_pad=1>(x)");
        onPicture("valid and ceil", R"(MaxPool<kernel_shape=[2,4], strides=[2,3], ceil_mode=1, auto_pad="VALID">(x))");
        onPicture("overhang", "AveragePool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1, count_include_pad=1>(x)");
        onPicture("aligned corners", R"(Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , s))",
                  "float[4] s = {1, 1, 1.5, 0.6}");
        onPicture("backward to the end", "Slice(x, a, b, c, a)",
                  "int64[1] a = {-1}, int64[1] b = {9223372036854775807}, int64[1] c = {3}");
        onPicture("a range of floats", "Range(a, b, c)", "float a = {0}, float b = {1}, float c = {0.04}");
        for (const char* op : {"Sum", "Mean", "Max"})
            onPicture(op, text("{}({}, w)", op, joined(std::vector<std::string>(400, "x"), ", ")),
                      someWeight("w", {6}));
        onPicture("nearest", "Resize(x, , s)", "float[4] s = {1, 1, 1.6, 0.7}");
        onPicture("linear", R"(Resize<mode="linear", coordinate_transformation_mode="asymmetric">(x, , , s))",
                  "int64[4] s = {1, 2, 8, 4}");
        onPicture("cubic", R"(Resize<mode="cubic">(x, , s))", "float[4] s = {1, 1, 2, 1.5}");
        onPicture("reflected", R"(Pad<mode="reflect">(x, p))", "int64[8] p = {0, 0, 1, 2, 0, 0, 2, 1}");
        onPicture("backward slice", "Slice(x, a, b, c, d)",
                  "int64[1] a = {-1}, int64[1] b = {-99}, int64[1] c = {3}, int64[1] d = {-2}");
        onPicture("negative indices", "Gather<axis=2>(x, i)", "int64[2,2] i = {-1, 0, 3, -5}");
        onPicture("copied size", "Reshape(x, s)", "int64[3] s = {0, 0, -1}");
        onPicture("softmax that flattens", "Softmax<axis=1>(x)", "", 11);
        onPicture("softmax on one axis", "Softmax<axis=1>(x)", "", 13);
        onPicture("axes as attribute", "ReduceMean<axes=[1,-1], keepdims=0>(x)", "", 13);
        onPicture("no axes", "ReduceSum<noop_with_empty_axes=1>(x)");
        onPicture("flattened", "Flatten<axis=-1>(x)");
        onPicture("layer norm", "LayerNormalization<axis=2>(x, s, b)",
                  someWeight("s", {5, 6}) + ", " + someWeight("b", {5, 6}));
        onPicture("batch norm", "BatchNormalization(x, s, b, m, v)",
                  someWeight("s", {2}) + ", " + someWeight("b", {2}) + ", " + someWeight("m", {2}) +
                      ", float[2] v = {0.5, 2}");
        const auto whole = [](const char* name, const std::string& syntax) { QTest::newRow(name) << syntax; };
        const auto fused = [&](const char* name, const std::string& nodes) {
            whole(name, text(R"(<ir_version: 9, opset_import: ["" : 18, "com.microsoft" : 1]>
                                g (float[2,3,4] x) => (y) <{}, {}> {{ {} }})",
                             someWeight("s", {4}), someWeight("b", {4}), nodes));
        };
        fused("gelus",
              "a = com.microsoft.FastGelu(x, b)  c = com.microsoft.BiasGelu(a, s)  y = com.microsoft.QuickGelu(c)");
        fused("a normalised sum", "n = Sin(x)  y = com.microsoft.SkipLayerNormalization(x, n, s, b, s)");
        fused("a fused product", "y = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(x, x)");
        whole("dynamic quantisation", R"(g (float[2,3] x) => (y, s) <int8[3,2] w = {1, -2, 3, 4, -5, 6}> {
            q, s, z = DynamicQuantizeLinear(x)  y = MatMulInteger(q, w, z) })");
        whole("other activations", text(R"(g (float[4,2,3] x) => (y) <{}, {}> {{
                      y = LSTM<hidden_size = 2, activations = ["HardSigmoid", "Relu", "Softsign"]>(x, w, r) }})",
                                        someWeight("w", {1, 8, 3}), someWeight("r", {1, 8, 2})));
        whole("the sign of NaN", "g (float[6] x) => (y) { l = Log(x)  s = Sign(l)  y = IsNaN(s) }");
        whole(
            "a movement after a loop",
            R"(g (float[2,2] x, int64 n) => (y) { r = Loop(n, , x) <body = b (int64 i, bool go, float[2,2] s) => (bool on, float[2,2] t) {
            on = Identity(go)  t = Transpose(s) }>  y = Flatten<axis=0>(r) })");
        whole("integer division", "g (int64[4] x) => (q, r, f) <int64[4] n = {-7, 7, -1, 5}> { q = Div(n, x) r = "
                                  "Mod(n, x) f = Mod<fmod=1>(n, x) }");
        whole("several outputs", "g (float[2,5] x) => (a, b, v, i) <int64[1] k = {2}> { a, b = Split<axis=1, "
                                 "num_outputs=2>(x) v, i = TopK(x, k) }");
        whole("gemm", "g (float[2,3] x) => (y) <" + someWeight("w", {2, 4}) + ", " + someWeight("b", {4}) +
                          "> { y = Gemm<transA=1, alpha=0.5, beta=2.0>(x, w, b) }");
        whole("embedding", "g (int64[3] x) => (y) <" + someWeight("w", {4, 2}) + "> { y = Gather(w, x) }");
        for (const auto& [cell, gates] : {std::pair("LSTM", 4), {"GRU", 3}, {"RNN", 1}})
            whole(
                cell,
                text(
                    R"(g (float[4,2,3] x) => (y, h) <{}, {}, {}> {{ y, h = {}<hidden_size=2, direction="bidirectional">(x, w, r, b) }})",
                    someWeight("w", {2, 2 * gates, 3}), someWeight("r", {2, 2 * gates, 2}),
                    someWeight("b", {2, 4 * gates}), cell));
        whole(
            "loop with a scan output",
            R"(g (float[2] x, int64 n, bool c) => (y, all) { y, all = Loop(n, c, x) <body = b (int64 i, bool go, float[2] s) => (bool on, float[2] t, float[2] u) {
            on = Identity(go)  t = Add(s, x)  u = Neg(t) }> })");
    }

    void followsOnnx() {
        QFETCH(std::string, syntax);
        QCOMPARE(differenceOf(parse(syntax)), "");
    }

    void examplesRun() {
        for (const char* name : {"loop-if-nested.onnx", "local-functions.onnx", "resnet50.onnx"})
            QCOMPARE(differenceOf(opened(name)), "");
        QCOMPARE(differenceOf(opened("llama-32l.onnx"), {{"total_sequence_length", 4}}), "");
    }

    void otherFormatsRunThroughTheirConversion() {
        const Folder folder;
        const Path paddle = folder.write("__model__", paddleProgram("x 1,3\nscale X=x > Out=y | scale:f=2"));
        const Path megEngine =
            folder.write("m.mge", megEngineFile("mgv2", "Host2DeviceCopy x 2\nElemwise 0 | Elemwise {}"));
        for (const Path& path : {paddle, megEngine})
            QCOMPARE(differenceOf(makeVersion(openModel(path))), "");
    }

    void sizesStayDynamic() {
        const VersionPtr version = parse(R"(g (float[n,m,2] x) => (y) <int64[1] rest = {-1}> {
            s = Shape<end=1>(x)  t = Concat<axis=0>(rest, s)  y = Reshape(x, t) })");
        QCOMPARE(differenceOf(version, {{"n", 3}, {"m", 5}}), "");
        QCOMPARE(differenceOf(version, {{"n", 1}, {"m", 4}}), "");
    }

    void layersShareAClassAndALoop() {
        const QString code = codeOf(opened("llama-32l.onnx"));
        QVERIFY_CONTAINS(code, "nn.ModuleList(");
        QVERIFY_CONTAINS(code, "nn.Embedding(");
        QVERIFY(code.count('\n') < 400);
        QCOMPARE(codeOf(opened("llama-32l.onnx")), code);
    }

    void controlFlowIsPythons() {
        const QString code = codeOf(opened("loop-if-nested.onnx"));
        QVERIFY_CONTAINS(code, "        for ");
        QVERIFY_CONTAINS(code, "            if ");
    }

    void oneStepOfTrainingLowersALoss() {
        const VersionPtr version = opened("resnet50.onnx");
        const QJsonArray losses =
            ask(exportToPyTorch(version), exchangeWith(version->model).inputs, true).facts["losses"].toArray();
        QCOMPARE_LT(losses[1].toDouble(), losses[0].toDouble());
    }

    void tiedWeightsStayTied() {
        const VersionPtr version = parse(twoLayers);
        QCOMPARE(differenceOf(version), "");
        QCOMPARE(ask(exportToPyTorch(version), exchangeWith(version->model).inputs).facts["trainable"].toInt(), 4);
    }

    void namesNeverBecomeCode() {
        std::string syntax =
            "g (float[2] 'class', float[2] 'torch') => (float[2] 'a\\'); exit(3)') <float[2] 'forward' = {1, 2}> {"
            "['/self/training/Add'] '1 x' = Add('class', 'forward')  ['/self/training/Mul'] '1-x' = Mul('1 x', 'torch')"
            "['/模型/Relu'] 'F' = Relu('1-x')  ['/模型/Sub'] 'a\\'); exit(3)' = Sub('F', '1 x') }";
        std::ranges::replace(syntax, '\'', '"');
        const VersionPtr version = parse(syntax);
        QCOMPARE(differenceOf(version), "");
        QVERIFY(!codeOf(version).contains("exit("));
    }

    void importsOnlyWhatItUses() {
        const Folder folder;
        writeFiles(planScript(exportToPyTorch(parse("g (float[2] x) => (y) { y = Add(x, x) }")), folder / "m.py"));
        QCOMPARE(folder.listing(), "m.py");
        for (const char* unused : {"safetensors", "functional", "import math", "onnx_"})
            QVERIFY2(!contentOf(folder / "m.py").contains(unused), unused);
    }

    void statementsFollowTheOrder() {
        const VersionPtr version = parse("g (float[2] x) => (y, z) { a = Sin(x) y = Cos(a) b = Exp(x) z = Atan(b) }");
        const auto before = [&](OrderKind kind) {
            const QString code = codeOf(version, {.order = {kind}});
            return code.indexOf("cos") < code.indexOf("exp");
        };
        QVERIFY(before(OrderKind::File));
        QVERIFY(!before(OrderKind::BreadthFirst));
    }

    void placementMovesModulesAndValues() {
        const Folder folder;
        const VersionPtr version =
            parse(R"(g (float[n,2] x) => (y, b) <float[2,2] v = {4, 3, 2, 1}, float[2,2] w = {1, 2, 3, 4}> {
            ["/first/MatMul"] a = MatMul(x, v)  ["/first/Relu"] b = Relu(a)
            ["/second/MatMul"] c = MatMul(b, w)  ["/second/Add"] y = Add(c, b) })");
        const auto placed = [&](std::string_view json) {
            return ExportRequest{.placement = readPlacement(version->model, folder.write("p.json", json))};
        };
        QCOMPARE(differenceOf(version, {}, placed(R"({"first": "cpu"})")), "");
        const Script script = exportToPyTorch(version, placed(R"({"first": "cpu", "second": "meta"})"));
        QCOMPARE(ask(script, exchangeWith(version->model).inputs).facts["devices"].toString(), "meta cpu");
        QVERIFY_CONTAINS(refusalOf([&] { placed(R"({"third": "cpu"})"); }), "third");
        QVERIFY_CONTAINS(refusalOf([&] { placed(R"({"first": "cpu;exit"})"); }), "is not a device");
    }

    void aSelectionIsAModuleOfItsOwn() {
        const VersionPtr version = parse(twoLayers);
        const NodeId relu = Addresses(version->model).node("/first/Relu");
        const Script script = exportToPyTorch(version, {.nodes = {relu}});
        QVERIFY(script.weights.empty());
        QVERIFY(script.lines.at(script.lineOf(relu).value()).text.contains("relu"));
        const NamedTensors input{{"a", makeTensor(ElementType::Float32, {1, 2}, std::array{-1.0, 3.0})}};
        QCOMPARE(*ask(script, input).outputs.at(0).second->numbers(2), (std::vector{0.0, 3.0}));
    }

    void aDecidedSearchSpaceRuns() {
        const Folder folder;
        const VersionPtr space = makeVersion(openModel(folder.write("space.json", nniSearchSpace())));
        const QString refusal = refusalOf([&] { codeOf(space); });
        for (const char* choice : {"act", "pick", "factor"})
            QVERIFY_CONTAINS(refusal, choice);
        const VersionPtr decided = edited(space, R"([{"edit": "choose", "node": "act", "candidates": ["soft"]},
            {"edit": "choose", "node": "pick", "candidates": ["0"]}, {"edit": "choose", "node": "factor", "candidates": ["1"]}])");
        const NamedTensors input{{"x", makeTensor(ElementType::Float32, {1, 4}, std::array{1.0, 2.0, 3.0, 4.0})}};
        const Reply reply = ask(exportToPyTorch(decided), input);
        QCOMPARE(reply.outputs.at(0).second->sizes, (std::vector<std::int64_t>{1, 4}));
        // The shared module counts once.
        QCOMPARE(reply.facts["trainable"].toInt(), 16 + 20);
    }

    void allThatIsUnsupportedIsListed() {
        const QString refusal =
            refusalOf([] { codeOf(parse("g (float[1,4,1] x) => (y, z) { y = DFT(x) z = Unique(x) }")); });
        QVERIFY_CONTAINS(refusal, "DFT");
        QVERIFY_CONTAINS(refusal, "Unique");
        QVERIFY_CONTAINS(refusalOf([] { codeOf(parse("g (float[2] x) => () { y = Relu(x) }")); }), "no outputs");
    }
};

QTEST_GUILESS_MAIN(TestPyTorch)
#include "test_pytorch.moc"
