#include "core/edits/catalogue.h"
#include "core/edits/paste.h"
#include "core/formats/npy.h"
#include "core/formats/saving.h"
#include "core/graph/address.h"
#include "core/recipes/journal.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recovery.h"
#include "tests/support/numbered_models.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Abs(b) }";

void edit(History& history, const Step& step) {
    history.push({titleOf(step), step, applyStep(history.current(), step)});
}

Step bypass(const char* node) {
    return {"bypass", {{"nodes", std::vector<std::string>{node}}}};
}

void save(History& history, const Path& path) {
    writeFiles(planSave(history.current()->model, path));
    history.noteSaved(history.current(), stampModelAt(path));
}

/// The step that fills the weight of a numbered model with a number, from w.npy.
Step setWeight(const Folder& files, double number) {
    writeFiles(
        planFile(files / "w.npy", npyContent(makeTensor(ElementType::Float32, {600}, std::vector(600, number)))));
    return {"set_tensor", {{"value", "w"}, {"data", (files / "w.npy").string()}}};
}

const Step renameOutput{"rename", {{"value", "y"}, {"to", "z"}}};

QString caveatsOf(const Recovery& recovery) {
    return QString::fromStdString(recovery.replay.shortfall + joined(recovery.caveats, " "));
}

/// Each version, with a star for the current one.
std::string versionsOf(const History& history) {
    std::vector<std::string> lines;
    for (const History::Entry& entry : history.entries())
        lines.push_back((entry.version == history.current() ? "*" : "") + entry.title + ": " +
                        describeContent(entry.version->model));
    return joined(lines, "\n");
}

} // namespace

class TestJournal : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theWholeHistoryComesBack() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", parse(chain)->model));
        const ModelPtr copied =
            copyNodes(history.current(), std::vector{Addresses(history.current()->model).node("second")});
        edit(history, {"paste", {{"model", copied}}});
        edit(history, bypass("first"));
        edit(history, bypass("second"));
        history.goTo(2);
        Journal journal(folder.path());
        journal.write(history, {"m.onnx", files / "m.onnx"});
        journal.write(history, {"m.onnx", files / "m.onnx"});
        QCOMPARE(folder.listing(), "journal-pasted.onnx journal.json");

        QCOMPARE(readJournal(folder.path()).position, 2);
        const Recovery recovery = recoverJournal(folder.path());
        QCOMPARE(versionsOf(recovery.replay.history), versionsOf(history));
        QCOMPARE(recovery.label.path, files / "m.onnx");
        QCOMPARE(caveatsOf(recovery), "");
        QVERIFY(std::holds_alternative<ModelPtr>(recovery.replay.history.entries()[1].step.arguments.at("model")));
        journal.clear();
        QVERIFY(!holdsJournal(folder.path()));
    }

    void itOutlastsASaveOverItsFile() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", parse(chain)->model));
        edit(history, bypass("first"));
        save(history, files / "m.onnx");
        history.goTo(0);
        edit(history, bypass("second"));
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        QCOMPARE(versionsOf(recoverJournal(folder.path()).replay.history), versionsOf(history));
    }

    void aModelWithNoFileIsKeptToo() {
        const Folder folder;
        History history("Converted", parse(chain));
        edit(history, bypass("first"));
        Journal(folder.path()).write(history, {"m.onnx"});
        QCOMPARE(versionsOf(recoverJournal(folder.path()).replay.history), versionsOf(history));
    }

    void itKeepsWhatItsEditsRead() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", numberedModel("ONNX", 1)));
        edit(history, setWeight(files, 5));
        const Path other = files.save("other.onnx", numberedModel("ONNX with a weights file", 2));
        edit(history, {"join", {{"models", std::vector{other.string()}}}});
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        setWeight(files, 6);
        std::filesystem::remove(other);
        // The second time, the journal is the one that the recovered history wrote.
        for (int crash = 0; crash < 2; ++crash) {
            const Recovery recovery = recoverJournal(folder.path());
            QCOMPARE(caveatsOf(recovery), "");
            QCOMPARE(versionsOf(recovery.replay.history), versionsOf(history));
            Journal(folder.path()).write(recovery.replay.history, recovery.label);
        }
    }

    void aFileThatItCouldNotKeepIsCheckedByContent() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", numberedModel("ONNX", 1)));
        edit(history, setWeight(files, 5));
        setWeight(files, 6);
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        Recovery recovery = recoverJournal(folder.path());
        QCOMPARE(recovery.replay.history.position(), 0);
        QVERIFY_CONTAINS(caveatsOf(recovery), "w.npy' has changed since");

        save(history, files / "m.onnx");
        edit(history, renameOutput);
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        recovery = recoverJournal(folder.path());
        QCOMPARE(describeContent(recovery.replay.history.current()->model), describeContent(history.current()->model));
        QVERIFY_CONTAINS(caveatsOf(recovery), "starts at an earlier save");
    }

    void otherWeightsUnderTheSameDateAreNoticed() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", numberedModel("ONNX", 1)));
        edit(history, renameOutput);
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        const auto date = std::filesystem::last_write_time(files / "m.onnx");
        std::filesystem::last_write_time(files.save("m.onnx", numberedModel("ONNX", 3)), date);
        QVERIFY_CONTAINS(caveatsOf(recoverJournal(folder.path())), "does not read back");
    }

    void everyFormatComesBackFromACopy() {
        for (const NumberedKind& kind : numberedKinds()) {
            const Folder folder;
            History history("Copied", makeVersion(kind.make(2)));
            edit(history, {"prune"});
            Journal(folder.path()).write(history, {kind.usualName});
            const Recovery recovery = recoverJournal(folder.path());
            QCOMPARE(caveatsOf(recovery), "");
            QCOMPARE(versionsOf(recovery.replay.history), versionsOf(history));
        }
    }

    void digestsAreMadeInPortionsAndNeverChange() {
        const Model model =
            parse("g (float[2] x) => (y) <float[2] v = {1, 2}, float[2] w = {3, 4}> { y = Sum(x, v, w) }")->model;
        ContentDigests digests;
        std::int64_t bytesLeft = 8;
        QCOMPARE(digests.of(model, bytesLeft, {}), std::nullopt);
        bytesLeft = 8;
        // Stored journals hold such digests, so another way to make them needs another journal version.
        QCOMPARE(digests.of(model, bytesLeft, {}).value(), "f15bebad48c26d60");
    }

    void editsAreMadeOnAChangedFileAsFarAsTheyFit() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", parse(chain)->model));
        edit(history, bypass("first"));
        edit(history, bypass("second"));
        Journal(folder.path()).write(history, {"m.onnx", files / "m.onnx"});
        files.save("m.onnx", parse(replaced(chain, "second", "another"))->model);
        const Recovery recovery = recoverJournal(folder.path());
        QVERIFY_CONTAINS(caveatsOf(recovery), "has changed since");
        QCOMPARE(recovery.replay.history.position(), 1);
        QVERIFY_CONTAINS(QString::fromStdString(recovery.replay.shortfall), "Edit 2 of 2");

        std::filesystem::remove(files / "m.onnx");
        QVERIFY_CONTAINS(refusalOf([&] { recoverJournal(folder.path()); }), "m.onnx' does not exist");
        QVERIFY(holdsJournal(folder.path()));
    }

    void aJournalOfVersion1Opens() {
        const Folder folder;
        const std::string model = folder.save("m.onnx", parse(chain)->model).string();
        const std::string json = replaced(
            replaced("{'journal_version': 1, 'name': 'm.onnx', 'path': 'MODEL', 'position': 1, 'copy': [], 'entries': ["
                     "{'title': 'Opened', 'steps': [], 'files': [{'path': 'MODEL', 'size': 1, 'modified': 0}], "
                     "'check': [3, 1]},"
                     "{'title': 'Bypass', 'steps': [{'edit': 'bypass', 'nodes': ['first'], 'recipe_version': 1}], "
                     "'files': [], 'check': [2, 1]}]}",
                     "'", "\""),
            "MODEL", model);
        folder.write("journal.json", json);
        QCOMPARE(dump(recoverJournal(folder.path()).replay.history.current()->model), "x → y: b=Neg(x) y=Abs(b)");

        folder.write("journal.json", replaced(json, "journal_version\": 1", "journal_version\": 3"));
        QVERIFY_CONTAINS(refusalOf([&] { recoverJournal(folder.path()); }), "a later Netwright");
        folder.write("journal.json", replaced(json, "entries", "other"));
        QVERIFY_CONTAINS(refusalOf([&] { recoverJournal(folder.path()); }), "is damaged");
    }

    void aRecipeCarriesItsVersion() {
        const Folder folder;
        writeFiles(planRecipe(folder / "r.json", std::vector{bypass("first"), bypass("second")}));
        const std::string json = contentOf(folder / "r.json");
        QCOMPARE(QString::fromStdString(json).count("\"recipe_version\":1"), 1);
        QCOMPARE(parseRecipe(json).size(), 2);
        QVERIFY_CONTAINS(refusalOf([&] { parseRecipe(replaced(json, ":1", ":2")); }), "recipe version 2");
    }
};

QTEST_GUILESS_MAIN(TestJournal)
#include "test_journal.moc"
