// The formats that are read and not written: torch.export, ONNX Runtime's own, and files of weights.

#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/inputs.h"
#include "core/runtime/trace.h"
#include "core/workers/run_worker.h"
#include "tests/support/foreign_models.h"
#include "tests/support/runtime.h"
#include "tests/support/shipped_files.h"

#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

std::vector<double> numbersOf(const Model& model, const std::string& name) {
    return plainForm(model.value(Addresses(model).value(name)).weight)->numbers(100).value();
}

QString listOf(const std::vector<Property>& properties) {
    std::string all;
    for (const Property& property : properties)
        all += property.name + ": " + property.value + "\n";
    return QString::fromStdString(all);
}

bool areClose(const Tensor& got, const Tensor& wanted) {
    const auto isClose = [](double a, double b) { return std::abs(a - b) <= 1e-4 * (1 + std::abs(b)); };
    return got.type() == wanted.type() && std::ranges::equal(readNumbers(got, 0, got.elementCount()),
                                                             readNumbers(wanted, 0, wanted.elementCount()), isClose);
}

} // namespace

class TestReadOnly : public QObject {
    Q_OBJECT

    Folder m_folder;

private Q_SLOTS:
    void initTestCase() { writeTorchFiles(m_folder.path()); }

    void anExportedProgramGivesWhatPyTorchGives_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"tiny", "layers", "arithmetic", "movement"})
            QTest::newRow(name) << name;
    }

    void anExportedProgramGivesWhatPyTorchGives() {
        QFETCH(QString, name);
        const std::string stem = m_folder / name.toStdString();
        const Model model = openModel(stem + ".pt2");
        const Feed feed{{fedInputs(model, model.root).front(), Datum::of(readNpz(stem + ".in.npz").front().second)}};
        const Feed made = runModel(RunWorker({}).runtime(), model, feed);
        const NamedTensors wanted = readNpz(stem + ".out.npz");
        const std::vector<ValueId> outputs = valuesOf(model.graph(model.root).outputs);
        QCOMPARE(outputs.size(), wanted.size());
        std::vector<std::string> wrong;
        for (const auto& [output, recorded] : std::views::zip(outputs, wanted))
            if (!areClose(*made.at(output).tensor, *recorded.second))
                wrong.push_back(model.value(output).name);
        QCOMPARE(joined(wrong, " "), "");
    }

    void aNodeKnowsItsModuleAndItsLine() {
        const Model model = openModel(m_folder / "tiny.pt2");
        QVERIFY(makeVersion(model)->analysis.problems.empty());
        const Node& linear = model.node(Addresses(model).node("#0"));
        QCOMPARE(linear.op.qualified(), "aten.linear");
        QVERIFY_CONTAINS(listOf(model.dialect->properties(linear)), "write_files.py, line");
        QVERIFY_CONTAINS(QString::fromStdString(joined(model.dialect->scopeOf(linear), "/")), "layers");
    }

    void whatDoesNotConvertIsNamed() {
        const QString refusal = refusalOf([&] { convertToOnnx(openModel(m_folder / "unconvertible.pt2"), {}); });
        QVERIFY_CONTAINS(refusal, "lgamma");
        QVERIFY_CONTAINS(refusal, "digamma");
        QVERIFY_CONTAINS(refusalOf([&] { convertToOnnx(openModel(m_folder / "aliasing.pt2"), {}); }), "in place");
    }

    void anEditIsRefusedWithTheWayOut() {
        const VersionPtr version = makeVersion(openModel(m_folder / "tiny.pt2"));
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'prune'}"); }), "ONNX");
    }

    void theRuntimesOwnFormatConverts() {
        writeOrtFile(example("loop-if-nested.onnx"), m_folder / "m.ort");
        const Model model = openModel(m_folder / "m.ort");
        QVERIFY(model.dialect->isReadOnly());
        QVERIFY(computeTheSame(convertToOnnx(model, {}), openModel(example("loop-if-nested.onnx"))));
    }

    void aPickleIsReadAsData() {
        for (const char* name : {"zipped.pth", "old.pth"}) {
            const Model model = openModel(m_folder / name);
            QCOMPARE(numbersOf(model, "model.a.view"), (std::vector<double>{1, 4, 2, 5}));
            QCOMPARE(numbersOf(model, "model.b"), (std::vector<double>{0, 1, 2}));
            QVERIFY_CONTAINS(listOf(model.dialect->properties(model)), "epoch: 3");
            QVERIFY_CONTAINS(listOf(model.dialect->properties(model)), "mkdir(");
        }
        QVERIFY(!std::filesystem::exists(m_folder / "ran"));
    }

    void blocksAreReadAsNumbers() {
        const Model model = openModel(m_folder.write("m.gguf", ggufFile()));
        QCOMPARE(typeOf(makeVersion(model), "blk.0.w"), "float32 1×32");
        QVERIFY(makeVersion(model)->analysis.problems.empty());
        QCOMPARE(numbersOf(model, "blk.0.w").back(), 15.5);
        QVERIFY_CONTAINS(listOf(model.dialect->properties(model)), "general.name: tiny");
        const Path cut = m_folder.write("cut.gguf", ggufFile().substr(0, ggufFile().size() - 1));
        QVERIFY_CONTAINS(refusalOf([&] { openModel(cut); }), "truncated");
    }

    void shardsOpenAsOneAndLoadIntoAModel() {
        m_folder.write("m-1.safetensors", safetensorsFile("a", {1, 2}));
        m_folder.write("m-2.safetensors", safetensorsFile("b", {10, 20}));
        m_folder.write("m.safetensors.index.json",
                       R"({"weight_map": {"a": "m-1.safetensors", "b": "m-2.safetensors"}})");
        const VersionPtr source = parse("g (float[2] x) => (float[2] y) <float[2] a = {0, 0}, float[2] b = {0, 0}> "
                                        "{ p = Mul(x, a)  y = Add(p, b) }");
        const VersionPtr loaded =
            afterSteps(source, "{'edit': 'load_weights', 'file': 'm.safetensors.index.json'}", m_folder.path());
        QCOMPARE(resultFor(loaded, "3,3"), "2: 13,26");
        const Path escaping =
            m_folder.write("e.safetensors.index.json", R"({"weight_map": {"a": "../m.safetensors"}})");
        QVERIFY_CONTAINS(refusalOf([&] { openModel(escaping); }), "beside its index");
    }
};

QTEST_GUILESS_MAIN(TestReadOnly)
#include "test_read_only.moc"
