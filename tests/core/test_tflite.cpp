#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "core/formats/tflite/layouts.h"
#include "core/formats/zip_archive.h"
#include "core/graph/abilities.h"
#include "tests/support/foreign_models.h"
#include "tests/support/shipped_files.h"

using namespace netwright;
using namespace netwright::test;

class TestTensorFlowLite : public QObject {
    Q_OBJECT

    Folder m_folder;
    int m_files = 0;

    VersionPtr opened(const Json& tables, const std::string& appended = "") {
        return makeVersion(openModel(m_folder.write(text("{}.tflite", ++m_files), tfLiteFile(tables) + appended)));
    }

    Blob saved(const VersionPtr& version) {
        return Blob(contentOf(m_folder.save(text("{}.tflite", ++m_files), version->model)));
    }

    Json tablesOf(const VersionPtr& version) { return flat::decode(saved(version), tflite_format::layouts(), "Model"); }

private Q_SLOTS:
    void floatsAndCodesRun() {
        QCOMPARE(resultFor(opened(tfLiteTables()), "1,2"), "1×2: 5,0");
        QCOMPARE(resultFor(opened(tfLiteTables(true)), "2,4"), "1×2: 10,0");
        QCOMPARE(resultFor(opened(tfLiteTables(true)), "100,100"), "1×2: 127,0");
    }

    void aSignatureFollowsAnEdit() {
        const VersionPtr result = afterSteps(opened(tfLiteTables()), "{'edit': 'bypass', 'nodes': ['#1']}");
        QCOMPARE(resultFor(savedAndOpened(result, "m.tflite"), "1,2"), "1×2: 5,-11");
        const Json tables = tablesOf(result);
        QCOMPARE(tables["signatures"][0]["outputs"][0]["name"].dump(), "\"out\"");
        QCOMPARE(tables["signatures"][0]["outputs"][0]["tensor"].dump(), tables["graphs"][0]["outputs"][0].dump());
        QCOMPARE(tables["metadata"][0]["name"].dump(), "\"author\"");
    }

    void pruningKeepsTheOtherSignatures() {
        Json tables = tfLiteTables();
        tables["graphs"].push_back(Json(tables["graphs"][0]));
        tables["signatures"].push_back(Json(tables["signatures"][0]));
        tables["signatures"][1].update({{"key", "second"}, {"graph", 1}});
        const Json pruned = tablesOf(afterSteps(opened(tables), "{'edit': 'prune'}"));
        QCOMPARE(pruned["graphs"][1]["operators"].size(), 2);
        QCOMPARE(pruned["signatures"][1]["key"].dump(), "\"second\"");
    }

    void attachedFilesAreKept() {
        const std::string archive = npzBytes({{"labels", makeTensor({1}, std::vector<std::int64_t>{7})}});
        const ZipArchive kept(
            saved(afterSteps(opened(tfLiteTables(), archive), "{'edit': 'bypass', 'nodes': ['#1']}")));
        QCOMPARE(unpacked(kept.at("labels.npy")), unpacked(ZipArchive(Blob(archive)).at("labels.npy")));
    }

    void scalesForBlocksReachARun() {
        Json tables = tfLiteTables();
        Json& tensors = tables["graphs"][0]["tensors"];
        tensors[1].update(parseJson(R"({"type": 9, "quantization":
            {"details": {"tag": 2, "fields": {"scales": 4, "zero_points": -1, "block_size": 2}}}})"));
        tensors.push_back(parseJson(R"({"name": "scales", "shape": [2, 1], "buffer": 3})"));
        tables["buffers"][1] = tfLiteTables(true)["buffers"][1];
        tables["buffers"].push_back(
            {{"data", flat::binaryOf(makeTensor(ElementType::Float32, {2}, std::array{1.0, -0.5})->packed())}});
        QCOMPARE(resultFor(afterSteps(opened(tables), "{'edit': 'prune'}"), "1,2"), "1×2: 10,11");
    }

    void unknownOperatorsAreKeptAndListedAtOnce() {
        Json tables = tfLiteTables();
        tables["codes"] =
            parseJson(R"([{"small_code": 32, "code": 32, "custom": "Mine"}, {"small_code": 127, "code": 9999}])");
        const VersionPtr version = savedAndOpened(opened(tables), "m.tflite");
        const QString refusal = refusalOf([&] { convertToOnnx(version->model, {}); });
        QVERIFY_CONTAINS(refusal, "Mine");
        QVERIFY_CONTAINS(refusal, "BUILTIN_9999");
    }

    void aScaleIsNeverGuessed() {
        const VersionPtr codes = opened(tfLiteTables(true));
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(codes, "{'edit': 'insert', 'after': 'h', 'op': 'TANH'}"); }),
                         "calibration");
        const VersionPtr clipped = afterSteps(codes, "{'edit': 'insert', 'after': 'h', 'op': 'RELU6'}");
        QCOMPARE(resultFor(savedAndOpened(clipped, "m.tflite"), "100,100"), "1×2: 12,0");
    }

    void aDamagedFileIsRefused() {
        const std::string file = tfLiteFile(tfLiteTables());
        const Path half = m_folder.write("half.tflite", file.substr(0, file.size() / 2));
        QVERIFY_CONTAINS(refusalOf([&] { openModel(half); }), "TensorFlow Lite");
        Json tables = tfLiteTables();
        tables["graphs"][0]["outputs"][0] = 99;
        QVERIFY_CONTAINS(refusalOf([&] { opened(tables); }), "TensorFlow Lite");
    }
};

QTEST_GUILESS_MAIN(TestTensorFlowLite)
#include "test_tflite.moc"
