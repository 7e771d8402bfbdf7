#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "tests/support/numbered_models.h"
#include "tests/support/runtime.h"

#include <fstream>

using namespace netwright;
using namespace netwright::test;

namespace fs = std::filesystem;

namespace {

/// y = Tanh(x · w), with a weight of 16 kB that is all `fill`.
Model dense(double fill = 0.125) {
    Model model = parse("g (float[1,64] x) => (float[1,64] y) { [dense] a = MatMul(x, w)  [last] y = Tanh(a) }")->model;
    model.addWeight(Addresses(model).value("w"), makeTensor(ElementType::Float32, {64, 64}, std::vector(4096, fill)));
    return model;
}

/// With its weights in NAME.data.
Path saveExternal(const Model& model, const Path& path) {
    fs::create_directories(path.parent_path());
    model.dialect->save(withExternalWeights(model), path, {});
    return path;
}

const Tensor& weightOf(const Model& model) {
    return *model.value(model.graph(model.root).weights.front()).weight;
}

QString firstProblemOf(const Path& path) {
    const std::vector<Problem> problems = analyze(openModel(path)).problems;
    return problems.empty() ? "none" : QString::fromStdString(problems.front().message);
}

} // namespace

class TestFiles : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSaveWithoutEditsGivesTheSameBytes() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx", "local-functions.onnx"})
            QVERIFY2(bytesOf(openModel(example(name))) == contentOf(example(name)), name);
    }

    void unknownFieldsAndEncodingsSurviveAnEdit() {
        const Folder folder;
        const std::string unknown = "\xc2\xb2\x04\x06"
                                    "future";
        const Path source = folder.write(
            "m.textproto", R"(ir_version: 9 opset_import { version: 18 } graph { name: "g" doc_string: "notes"
            node { name: "" input: "x" input: "h" output: "y" op_type: "Add" domain: "" metadata_props { key: "k" value: "v" } }
            initializer { name: "h" data_type: 10 dims: 2 int32_data: 15360 int32_data: 49152 }
            quantization_annotation { tensor_name: "x" quant_parameter_tensor_names { key: "SCALE_TENSOR" value: "h" } }
            input { name: "x" type { tensor_type { elem_type: 10 shape { dim { dim_value: 2 denotation: "DATA_BATCH" } } } } }
            output { name: "y" type { tensor_type { elem_type: 10 } } } })");
        const Model model = openModel(folder.write("m.onnx", bytesOf(openModel(source)) + unknown));
        QCOMPARE(weightOf(model).numbers(2), (std::vector{1.0, -2.0}));
        const VersionPtr renamed = edited(makeVersion(model), R"([{"edit": "rename", "value": "h", "to": "half"}])");
        QVERIFY(bytesOf(renamed->model).ends_with(unknown));
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("lossy.json", renamed->model); }), "newer ONNX");

        const VersionPtr plain =
            edited(makeVersion(openModel(source)), R"([{"edit": "rename", "value": "h", "to": "half"}])");
        const QString saved = QString::fromStdString(contentOf(folder.save("out.textproto", plain->model)));
        for (const char* kept : {"int32_data: 49152", "DATA_BATCH", "notes", "domain: \"\"", "name: \"\"",
                                 "value: \"v\"", "value: \"half\""})
            QVERIFY_CONTAINS(saved, kept);
    }

    void textFormsReadBackTheSame() {
        const Folder folder;
        const Model model = openModel(example("join-2-backbone.onnx"));
        for (const char* name : {"m.textproto", "m.json", "m.onnxtxt"}) {
            // As Windows saves it, and under a name that says nothing.
            const QByteArray content =
                QByteArray::fromStdString(contentOf(folder.save(name, model))).replace("\n", "\r\n");
            const Model reread = openModel(folder.write("plain", "\xef\xbb\xbf" + content.toStdString()));
            QCOMPARE(dump(reread), dump(model));
            QVERIFY2(computeTheSame(reread, model), name);
        }
    }

    void largeWeightsStayOnDiskAndOutliveASaveOverThem() {
        const Folder folder;
        const Model old = openModel(folder.save("m.onnx", dense(1)));
        QVERIFY(weightOf(old).data.file());
        folder.save("m.onnx", dense(2));
        QCOMPARE(weightOf(old).numbers(4096)->back(), 1.0);
    }

    void aFileRewrittenInPlaceIsNoticed() {
        const Folder folder;
        const Model old = openModel(folder.save("m.onnx", dense(1)));
        std::ofstream(folder / "m.onnx", std::ios::binary) << bytesOf(dense(2)) << bytesOf(dense(2));
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("out.onnx", old); }), "changed on disk");
        QCOMPARE(folder.listing(), "m.onnx");
    }

    void aModelTooLargeForOneFileGetsAWeightsFile() {
        const Folder folder;
        const Path path = saveExternal(dense(), folder / "m.onnx");
        QCOMPARE(folder.listing(), "m.onnx m.onnx.data");
        QVERIFY(fs::file_size(path) < 1000);
        QCOMPARE(run(path), run(folder.save("inline.onnx", dense())));
    }

    void externalWeightsFollowACopy() {
        const Folder folder;
        const Path copy = folder.save("other/copy.onnx", openModel(saveExternal(dense(), folder / "first/m.onnx")));
        fs::remove_all(folder / "first");
        QVERIFY(computeTheSame(openModel(copy), dense()));
    }

    void savingOverItselfLeavesTheWeightsFileAlone() {
        const Folder folder;
        const Model model = openModel(saveExternal(dense(), folder / "m.onnx"));
        folder.save("m.onnx", model);
        QVERIFY(weightOf(model).data.file()->isAt(folder / "m.onnx.data"));
    }

    void savingOverAnotherModelReplacesItsWeights() {
        const Folder folder;
        const Model old = openModel(saveExternal(dense(1), folder / "m.onnx"));
        saveExternal(dense(2), folder / "m.onnx");
        QCOMPARE(folder.listing(), "m.onnx m.onnx.data");
        QCOMPARE(weightOf(openModel(folder / "m.onnx")).numbers(4096)->front(), 2.0);
        // As after undo: the old version's weights are in a file that no longer has a name.
        QCOMPARE(weightOf(openModel(folder.save("m.onnx", old))).numbers(4096)->front(), 1.0);
    }

    void aRenamedModelKeepsItsWeightsWhenACopyTakesItsOldName() {
        const Folder folder;
        fs::rename(saveExternal(dense(1), folder / "m.onnx"), folder / "renamed.onnx");
        saveExternal(dense(2), folder / "m.onnx");
        QCOMPARE(weightOf(openModel(folder / "renamed.onnx")).numbers(4096)->front(), 1.0);
    }

    void unusableWeightsAreAProblemNotAFailure() {
        const Folder folder;
        const Path path = saveExternal(dense(), folder / "a/m.onnx");
        fs::rename(folder / "a/m.onnx.data", folder / "elsewhere");
        QVERIFY_CONTAINS(firstProblemOf(path), "'m.onnx.data' is missing");
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("copy.onnx", openModel(path)); }), "m.onnx.data");
        QCOMPARE(contentOf(folder.save("a/copy.onnx", openModel(path))), contentOf(path));
        fs::create_symlink("../elsewhere", folder / "a/m.onnx.data");
        QVERIFY_CONTAINS(firstProblemOf(path), "leads out of the model's folder");
        folder.write("a/m.onnx.data", "version https://git-lfs.github.com/spec/v1\n");
        QVERIFY_CONTAINS(firstProblemOf(path), "Git LFS");
        folder.write("a/m.onnx.data", "1234");
        QVERIFY_CONTAINS(firstProblemOf(path), "truncated");
        const QByteArray climbing = QByteArray::fromStdString(contentOf(path)).replace("m.onnx.data", "../elsewher");
        QVERIFY_CONTAINS(firstProblemOf(folder.write("a/m.onnx", climbing.toStdString())),
                         "outside the model's folder");
    }

    void badFilesAreNamedForWhatTheyAre_data() {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("cause");
        QTest::newRow("empty") << QByteArray() << "empty";
        QTest::newRow("blank") << QByteArray("\r\n") << "empty";
        QTest::newRow("lfs") << QByteArray("version https://git-lfs.github.com/spec/v1\noid sha256:00\n") << "Git LFS";
        QTest::newRow("html") << QByteArray("\n<!doctype HTML><title>Sign in</title>") << "HTML";
        QTest::newRow("zip") << QByteArray("PK\3\4archive/data.pkl") << "zip archive";
        QTest::newRow("prose") << QByteArray("Entry not found") << "not an ONNX model";
        QTest::newRow("other json") << QByteArray(R"({"architectures": ["Llama"]})") << "not an ONNX model";
        QTest::newRow("noise") << QByteArray("\x93\x01\xff\x00\x17", 5) << "not an ONNX model";
        QTest::newRow("cut text") << QByteArray("ir_version: 9 graph { node {") << "truncated";
    }

    void badFilesAreNamedForWhatTheyAre() {
        QFETCH(const QByteArray, content);
        QFETCH(const QString, cause);
        const Folder folder;
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder.write("m.onnx", content.toStdString())); }), cause);
    }

    void aCutAnywhereInTheGraphIsCalledTruncated() {
        const Folder folder;
        const std::string whole = contentOf(example("join-1-preprocess.onnx"));
        constexpr std::size_t opsetBytes = 4;
        for (std::size_t size = 1; size < whole.size() - opsetBytes; size += size < 40 ? 1 : 37)
            QVERIFY_CONTAINS(refusalOf([&] { openModel(folder.write("m.onnx", whole.substr(0, size))); }), "truncated");
    }

    void placesThatAreNotFilesAreRefused() {
        const Folder folder;
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder.path()); }), "is a folder");
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder / "none.onnx"); }), "does not exist");
        QVERIFY_CONTAINS(refusalOf([&] { dense().dialect->save(dense(), folder / "none/m.onnx", {}); }),
                         "folder does not exist");
    }

    void aCancelledSaveLeavesTheEarlierFile() {
        const Folder folder;
        const Path path = folder.write("m.onnx", "earlier");
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, dense().dialect->save(dense(), path, stop.get_token()));
        QCOMPARE(contentOf(path), "earlier");
        QCOMPARE(folder.listing(), "m.onnx");
    }
};

QTEST_GUILESS_MAIN(TestFiles)
#include "test_files.moc"
