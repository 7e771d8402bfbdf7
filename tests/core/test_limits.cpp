#include "core/base/limits.h"
#include "core/codegen/pytorch.h"
#include "core/debug/findings.h"
#include "core/edits/catalogue.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "core/recipes/recipe.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"
#include "ui/text.h"

#include <QProcess>

using namespace netwright;
using namespace netwright::test;
using namespace std::string_literals;

namespace {

std::string times(std::int64_t count, const char* part) {
    return QByteArray::fromHex(part).repeated(count).toStdString();
}

/// A protobuf field that holds bytes or a message.
std::string field(int number, const std::string& content) {
    std::string header(1, static_cast<char>(number << 3 | 2));
    std::size_t size = content.size();
    for (; size >= 0x80; size >>= 7)
        header += static_cast<char>(size | 0x80);
    return header + static_cast<char>(size) + content;
}

std::string repeated(std::int64_t count, const char* part) {
    return QByteArray(part).repeated(count).toStdString();
}

} // namespace

class TestLimits : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFilePastALimitIsRefused_data() {
        QTest::addColumn<std::string>("content");
        QTest::addColumn<QString>("cause");
        const QString tooMany = "more than 2,000,000 nodes";
        constexpr std::int64_t nodes = limits::nodes + 1;
        QTest::newRow("ONNX") << "\x08\x09" + field(7, times(nodes, "0a00")) << tooMany;
        QTest::newRow("ONNX as text") << "graph {" + repeated(nodes, "node{}") + "}" << tooMany;
        QTest::newRow("ONNX as JSON") << "{\"graph\": {\"node\":\t[" + repeated(nodes, "{},") << tooMany;
        QTest::newRow("ONNX's syntax") << "<ir_version: 9> g () => () {" + repeated(nodes, "y=A(x)\n") << tooMany;
        QTest::newRow("Caffe2") << field(1, "net") + times(nodes, "1200") << tooMany;
        QTest::newRow("Caffe2 as text") << repeated(nodes, "op {}") << tooMany;
        QTest::newRow("Paddle") << field(1, times(1, "080010ffffffffffffffffff01") + times(nodes, "2200")) << tooMany;
        QTest::newRow("bodies as text") << "<ir_version: 9> g () => () {" + repeated(50'000, "y = If <b = g () => () {")
                                        << "nested more than 300";
        QTest::newRow("types as text") << "<ir_version: 9> g (" + repeated(50'000, "seq(") << "nested more than 300";
        std::string nested = times(1024, "0a00");
        for (int depth = 0; depth < 40; ++depth)
            nested = field(1, field(5, field(6, nested)));
        QTest::newRow("bodies") << "\x08\x09" + field(7, nested) << "more deeply than protobuf allows";
    }

    void aFilePastALimitIsRefused() {
        QFETCH(std::string, content);
        QFETCH(QString, cause);
        QVERIFY_CONTAINS(refusalOf([&] { openModel(Folder().write("model", content)); }), cause);
    }

    void bracketsInNamesAndCommentsDoNotCount() {
        const std::string brackets = repeated(400, "({");
        const Folder folder;
        const Model model =
            openModel(folder.write("net", "op { type: 'Relu' input: 'x' output: 'y' name: '\\'" + brackets +
                                              "' engine: \"" + brackets + "\" }\n# " + brackets));
        QCOMPARE(model.allNodes().size(), 1);
    }

    void functionsThatDoubleAreNeverExpanded() {
        std::string syntax = "g (float[1] x) => (float[1] y) { y = local.F40(x) }";
        for (int level = 0; level <= 40; ++level)
            syntax += "<domain: \"local\", opset_import: [\"\" : 18, \"local\" : 1]>\n" +
                      text("F{0} (a) => (c) {{ b = {1}(a)  c = {1}(b) }}\n", level,
                           level == 0 ? "Relu" : text("local.F{}", level - 1));
        const VersionPtr version = parse(syntax);
        const QString tooMany = "more than 2,000,000 nodes";
        QVERIFY_CONTAINS(refusalOf([&] { applyStep(version, {"inline"}); }), tooMany);
        QVERIFY_CONTAINS(refusalOf([&] { exportToPyTorch(version); }), tooMany);
        QVERIFY_CONTAINS(refusalOf([&] { runModel(RunWorker({}).runtime(), version->model, feedOf(version)); }),
                         tooMany);
    }

    void aPicturePastTheLimitIsNotDecoded() {
        const Folder folder;
        const VersionPtr version = parse("g (float[1,3,4,4] x) => (float[1,3,4,4] y) { y = Relu(x) }");
        QProcess program;
        program.start(QCoreApplication::applicationDirPath() + "/netwright",
                      {"run", fromPath(folder.save("m.onnx", version->model)), "--inputs",
                       fromPath(folder.write("large.ppm", "P6 30000 30000 255\n"))});
        QVERIFY(program.waitForFinished());
        QVERIFY_CONTAINS(program.readAllStandardError(), "30000 by 30000");
    }

    void aRecipePastALimitIsRefused() {
        const Folder folder;
        const Path path = folder.write("r.json", "[]");
        std::filesystem::resize_file(path, limits::recipeBytes + 1);
        QVERIFY_CONTAINS(refusalOf([&] { readRecipe(path); }), "over the limit");
        QVERIFY_CONTAINS(refusalOf([] { parseRecipe(repeated(100'000, "[")); }), "nested more than 300");
    }

    void anArchiveThatOverstatesItsSizeIsDamaged() {
        const Folder folder;
        writeFiles(
            planFile(folder / "a.npz", contentFrom(npzBytes({{"x", makeTensor({1}, std::vector<std::int64_t>{1})}}))));
        std::string bytes = contentOf(folder / "a.npz");
        // The unpacked size, in the central directory.
        bytes.replace(bytes.find("PK\x01\x02") + 24, 4, "\x00\x00\x00\xf0"s);
        QVERIFY_CONTAINS(refusalOf([&] { readNpz(folder.write("b.npz", bytes)); }), "cannot be read");
    }
};

QTEST_GUILESS_MAIN(TestLimits)
#include "test_limits.moc"
