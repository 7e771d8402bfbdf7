// What a save may and may not do to the files around it.

#include "core/codegen/pytorch.h"
#include "core/files/scratch_folder.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/graph/tensors.h"
#include "tests/support/numbered_models.h"

#include <random>
#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace fs = std::filesystem;

namespace {

Model external(int number) {
    return numberedModel("ONNX with a weights file", number);
}

int modeOf(const Path& path) {
    return static_cast<int>(fs::status(path).permissions());
}

void setMode(const Path& path, int mode) {
    fs::permissions(path, static_cast<fs::perms>(mode));
}

/// A tensor of bytes in protobuf's text, with these entries of external_data.
std::string tensorText(const char* name, int size, const std::vector<std::pair<std::string, std::string>>& entries,
                       const char* more = "") {
    std::string fields = text("name: '{}' data_type: 2 dims: {} data_location: EXTERNAL {}", name, size, more);
    for (const auto& [key, value] : entries)
        fields += text(" external_data {{ key: '{}' value: '{}' }}", key, value);
    return "{ " + fields + " }";
}

std::string inFile(const char* name, int offset, int size) {
    return tensorText(name, size, {{"location", "w.bin"}, {"offset", std::to_string(offset)}});
}

/// With the alphabet in w.bin.
Model modelOverAlphabet(const Folder& folder, const std::string& fields) {
    folder.write("w.bin", "abcdefghijklmnopqrstuvwxyz");
    return openModel(folder.write("m.textproto", "ir_version: 9 opset_import { version: 18 } " + fields));
}

std::string tensorsIn(const Path& path) {
    const Model model = openModel(path);
    std::vector<std::string> all;
    for (const Tensor* tensor : allTensors(model))
        all.push_back(tensor->packed());
    return joined(all, " ");
}

std::map<Path, std::string> snapshotOf(const Folder& folder) {
    std::map<Path, std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
        files[entry] = contentOf(entry);
    return files;
}

} // namespace

class TestSaving : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noOtherModelEverChanges() {
        const std::vector<std::string> stems{"m",        "m.1",   "m.onnx",    "m_init", "predict_net",
                                             "init_net", "model", "__model__", "params", "a"};
        const std::vector<std::string> endings{"",       "",      ".onnx",    ".data",      ".pb",
                                               ".pbtxt", ".json", ".pdmodel", ".pdiparams", ".mge"};
        std::map<std::string, int> saves;
        int refusals = 0;
        for (unsigned seed = 0; seed < 6; ++seed) {
            std::mt19937 random(seed);
            const auto pick = [&](const auto& items) { return *std::next(items.begin(), random() % items.size()); };
            const Folder folder;
            std::map<Path, std::string> models;
            folder.write("m.onnx.data", "a file of the user's");
            for (int round = 1; round <= 50; ++round) {
                const Path target = folder / (pick(stems) + pick(endings));
                // Renaming leaves an ONNX model with weights that bear another's name.
                if (const Path moved = models.empty() ? Path() : pick(models).first;
                    round % 5 == 0 && moved.extension() == ".onnx" && formatOf(openModel(moved)).id == "onnx") {
                    fs::rename(moved, folder / text("renamed{}.onnx", round));
                    models[folder / text("renamed{}.onnx", round)] = models.extract(moved).mapped();
                }
                const NumberedKind kind = pick(numberedKinds());
                const Model model =
                    round % 3 == 0 && !models.empty() ? openModel(pick(models).first) : kind.make(round);
                const std::string content = describeContent(model);
                const auto before = snapshotOf(folder);
                if (refusalOf([&] { writeFiles(planSave(model, target)); }) == "not refused") {
                    models[target] = content;
                    ++saves[std::string(formatOf(model).id)];
                } else {
                    QVERIFY(snapshotOf(folder) == before);
                    ++refusals;
                }
                for (const auto& [path, expected] : models)
                    QVERIFY2(describeFile(path) == expected,
                             text("seed {}: saving {} changed {}", seed, target.string(), path.string()).c_str());
                QVERIFY(models.contains(folder / "m.onnx.data") ||
                        contentOf(folder / "m.onnx.data") == "a file of the user's");
            }
        }
        // TensorFlow Lite has no companion files, and the rest are only read.
        QCOMPARE(std::ssize(saves), std::ranges::count_if(formats(), [](const Format& format) {
                     return format.planSave && format.id != "tflite";
                 }));
        QCOMPARE_GT(std::ranges::min(saves | std::views::values), 10);
        QCOMPARE_GT(refusals, 20);
    }

    void aFixedNameIsSharedOnlyWhileTheWeightsAreTheSame() {
        const Folder folder;
        const Path first = folder.save("m.pdmodel", numberedModel("Paddle", 1));
        folder.save("m.pbtxt", openModel(first));
        for (const char* name : {"m.pbtxt", "m.pdmodel"})
            QVERIFY_THROWS_EXCEPTION(Objection, folder.save(name, numberedModel("Paddle", 2)));
        writeFiles(planSave(numberedModel("Paddle", 2), first), {.overrules = true});
        QCOMPARE(describeFile(first), describeContent(numberedModel("Paddle", 2)));
    }

    void aNetWithoutWeightsDoesNotTakeAnothers() {
        const Folder folder;
        const Model bare = openModel(folder.write("bare.pbtxt", "op { type: 'Relu' input: 'x' output: 'y' }"));
        folder.save("predict_net.pb", numberedModel("Caffe2", 1));
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("predict_net.pbtxt", bare); }), "'init_net.pb' would be taken");
    }

    void aScriptReplacesOnlyWeightsThatWereExportedWithIt() {
        const Folder folder;
        const auto exportNumber = [&](int number) {
            writeFiles(planScript(exportToPyTorch(makeVersion(numberedModel("ONNX", number))), folder / "m.py"));
        };
        exportNumber(1);
        exportNumber(2);
        folder.write("m.safetensors", "trained further");
        QVERIFY_THROWS_EXCEPTION(Objection, exportNumber(3));
        QCOMPARE(contentOf(folder / "m.safetensors"), "trained further");
    }

    void whatIsReadIsNotReplaced() {
        const Folder folder;
        const Path other = folder.save("other.onnx", external(2));
        fs::create_symlink("other.onnx", folder / "link.onnx");
        const Model loaded = edited(makeVersion(openModel(folder.save("m.onnx", external(1)))),
                                    R"([{"edit": "load_weights", "file": "link.onnx"}])", folder.path())
                                 ->model;
        for (const char* name : {"other.onnx", "link.onnx", "other.onnx.data", "m.onnx.data"})
            QVERIFY_CONTAINS(refusalOf([&] { folder.save(name, loaded); }), "is read to make this output");
        QCOMPARE(tensorsIn(folder.save("m.onnx", loaded)), tensorsIn(other));
    }

    void modesSurviveAndCopiesStayPrivate() {
        const Folder folder;
        const Path path = folder.save("m.onnx", external(1));
        setMode(path, 0664);
        setMode(folder / "m.onnx.data", 0640);
        os::setOwner(folder / "m.onnx.data", 1234, 1234);
        const os::Access before = os::statusOf(folder / "m.onnx.data")->access;
        const Path secret = folder.save("secret.onnx", external(2));
        setMode(secret, 0600);
        const Model loaded =
            edited(makeVersion(openModel(path)), R"([{"edit": "load_weights", "file": "secret.onnx"}])", folder.path())
                ->model;
        folder.save("m.onnx", loaded);
        QCOMPARE(tensorsIn(path), tensorsIn(secret));
        QCOMPARE(modeOf(path), 0664);
        QCOMPARE(modeOf(folder / "m.onnx.data"), 0640);
        QCOMPARE(os::statusOf(folder / "m.onnx.data")->access.owner, before.owner);

        QCOMPARE(modeOf(folder.save("of-group.onnx", openModel(path))) & 07, 0);
        QCOMPARE(os::statusOf(folder / "of-group.onnx.data")->access.group, before.group);
        setMode(folder.write("there.onnx", ""), 0644);
        for (const char* name : {"new.onnx", "there.onnx"}) {
            QCOMPARE(modeOf(folder.save(name, loaded)), 0600);
            QCOMPARE(modeOf(folder / (name + std::string(".data"))), 0600);
        }
    }

    void readOnlyFilesStay() {
        const Folder folder;
        folder.save("m.onnx", external(1));
        setMode(folder / "m.onnx.data", 0444);
        const std::string weights = contentOf(folder / "m.onnx.data");
        QCOMPARE(describeFile(folder.save("m.onnx", external(2))), describeContent(external(2)));
        QCOMPARE(contentOf(folder / "m.onnx.data"), weights);
        setMode(folder / "m.onnx", 0444);
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("m.onnx", external(3)); }), "read-only");
        folder.save("predict_net.pb", numberedModel("Caffe2", 1));
        setMode(folder / "init_net.pb", 0444);
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("predict_net.pb", numberedModel("Caffe2", 2)); }),
                         "init_net.pb' cannot");
    }

    void externalTensorsAreCarriedFromEveryPlace() {
        const Folder source;
        const Model model = modelOverAlphabet(
            source,
            text("graph {{ node {{ op_type: 'Constant' output: 'c' attribute {{ name: 'value' type: TENSOR t {} }} }} "
                 "sparse_initializer {{ dims: 9 values {} indices {{ data_type: 7 dims: 0 }} }} }} "
                 "training_info {{ algorithm {{ initializer {} }} }} "
                 "functions {{ name: 'F' attribute_proto {{ name: 'k' type: TENSOR t {} }} "
                 "attribute_proto {{ name: 'l' type: TENSORS tensors {} }} }}",
                 inFile("", 0, 2), inFile("s", 4, 2), inFile("state", 8, 2), inFile("", 12, 2), inFile("", 16, 2)));
        const Folder target;
        QCOMPARE(tensorsIn(target.save("copy.onnx", model)), "ef  ab mn qr ij");
        QCOMPARE(tensorsIn(source.save("m.textproto", model)), "ef  ab mn qr ij");
    }

    void everySpellingOfARangeIsCarried() {
        const Folder source;
        const Model model = modelOverAlphabet(
            source,
            text("graph {{ initializer {} initializer {} initializer {} initializer {} }}",
                 tensorText("none", 2, {{"location", "./w.bin"}}),
                 tensorText("zero", 2, {{"location", "w.bin"}, {"offset", "4"}, {"length", "0"}}),
                 tensorText("twice", 2, {{"location", "w.bin"}, {"offset", "0"}, {"offset", "8"}}),
                 tensorText("packed", 2,
                            {{"location", "w.bin"}, {"offset", "12"}, {"prepacked_0", "k|20;4;0"}, {"note", "mine"}},
                            "raw_data: ''")));
        const Path copy = source.save("copy/m.textproto", model);
        QCOMPARE(tensorsIn(copy), "ab ef ij mn");
        QVERIFY(!contentOf(copy).contains("prepacked"));
        QVERIFY(contentOf(copy).contains("mine"));
    }

    void sharedRangesStaySharedAndRemovedOnesGo() {
        const Folder folder;
        const Model model = modelOverAlphabet(
            folder, text("graph {{ initializer {} initializer {} initializer {} initializer {} "
                         "output {{ name: 'a' }} output {{ name: 'b' }} output {{ name: 'c' }} }}",
                         inFile("a", 2, 4), inFile("b", 2, 4), inFile("c", 4, 4), inFile("unused", 20, 1)));
        const Path path = folder.save("m.textproto", edited(makeVersion(model), R"([{"edit": "prune"}])")->model);
        QCOMPARE(tensorsIn(path), "cdef cdef efgh");
        QCOMPARE(folder.listing(), "m.textproto w.bin");
        QCOMPARE(contentOf(folder / "w.bin"), "cdefgh");
    }

    void aModelInADownloadCacheKeepsItsBlob() {
        const Folder folder;
        folder.save("blobs/m.onnx", external(1));
        const std::string blob = contentOf(folder / "blobs/m.onnx");
        fs::create_directory(folder / "snapshot");
        for (const char* name : {"m.onnx", "m.onnx.data"})
            fs::create_symlink(Path("../blobs") / name, folder / "snapshot" / name);
        const VersionPtr renamed = edited(makeVersion(openModel(folder / "snapshot/m.onnx")),
                                          R"([{"edit": "rename", "value": "y", "to": "z"}])");
        QCOMPARE(describeFile(folder.save("snapshot/m.onnx", renamed->model)), describeContent(renamed->model));
        QVERIFY(fs::equivalent(folder / "snapshot/m.onnx.data", folder / "blobs/m.onnx.data"));
        QCOMPARE(contentOf(folder / "blobs/m.onnx"), blob);
    }

    void whatIsWrittenOpensAgain() {
        const Folder folder;
        const Model loop = parse(R"(g (float[2] x, int64 n, bool go) => (float[2] y) { y = Loop(n, go, x)
            <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) { d = Identity(c)  w = Neg(v) }> })")
                               ->model;
        QCOMPARE(dump(openModel(folder.save("m.onnxtxt", loop))), dump(loop));
        // With no IR version, its bytes would start as those of a Caffe2 net do.
        const Model headless = openModel(folder.write("m.textproto", R"(producer_name: "\n" graph { name: "g" })"));
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("m.onnx", headless); }), "would not open again");
        QCOMPARE(folder.listing(), "m.onnxtxt m.textproto");
    }

    void commentsAreKeptOrAskedAbout() {
        const Folder folder;
        const std::string head = "# By hand.\r\n\r\n  # It's small.\r\n";
        const std::string net = "op { type: 'Relu' name: '#1 // \\' /*' input: 'x' output: 'y' }\n";
        const Path path = folder.write("net.pbtxt", head + net);
        QVERIFY(contentOf(folder.save("net.pbtxt", openModel(path))).starts_with(head + "op {"));
        folder.write("net.pbtxt", head + net + "# The end.");
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("net.pbtxt", openModel(path)); }), "a comment on line 5");
        const Path json = folder.save("m.json", numberedModel("NNI", 1));
        folder.write("m.json", contentOf(json) + "// The end.");
        QVERIFY_THROWS_EXCEPTION(Objection, folder.save("m.json", openModel(json)));
    }

    void scratchFoldersArePrivateAndSweptUp() {
        const Folder folder;
        folder.write(".netwright-00.scratch/new/m.onnx", "left by a kill");
        folder.write(".netwright-00.tmp/old/0", "perhaps the only copy, left by release 0.1");
        ScratchFolder live(folder.path());
        QCOMPARE(modeOf(live.path()), 0700);
        fs::create_directory(live.path() / "new");
        folder.write("a", "");
        QVERIFY(fs::exists(live.path() / "new"));
        QVERIFY(!fs::exists(folder / ".netwright-00.scratch"));
        QVERIFY(fs::exists(folder / ".netwright-00.tmp"));
    }
};

QTEST_GUILESS_MAIN(TestSaving)
#include "test_saving.moc"
