#include "core/edits/catalogue.h"
#include "core/edits/journal.h"
#include "core/edits/paste.h"
#include "core/edits/recipe.h"
#include "core/graph/address.h"
#include "tests/support/models.h"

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
    history.noteSaved(history.current(), saveAndStamp(history.current()->model, path));
}

/// Each version, with a star for the current one.
std::string versionsOf(const History& history) {
    std::vector<std::string> lines;
    for (const History::Entry& entry : history.entries())
        lines.push_back((entry.version == history.current() ? "*" : "") + entry.title + ": " +
                        dump(entry.version->model));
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

        QCOMPARE(summarizeJournal(folder.path()).edits, 2);
        const Recovery recovery = recoverJournal(folder.path());
        QCOMPARE(versionsOf(recovery.replay.history), versionsOf(history));
        QCOMPARE(recovery.label.path, files / "m.onnx");
        QVERIFY(!recovery.fromChangedFile);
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

    void aSaveOverAJoinedFileIsNotJoinedAgain() {
        const Folder files;
        const Folder folder;
        History history = openHistory(files.save("m.onnx", parse(chain)->model));
        const Path other = files.save("other.onnx", parse(chain)->model);
        edit(history, {"join", {{"models", std::vector{other.string()}}}});
        save(history, other);
        edit(history, bypass("g2_first"));
        Journal(folder.path()).write(history, {"other.onnx", other});
        const Replay replay = recoverJournal(folder.path()).replay;
        QCOMPARE(replay.shortfall, "");
        QCOMPARE(dump(replay.history.current()->model), dump(history.current()->model));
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
        QVERIFY(recovery.fromChangedFile);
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

        folder.write("journal.json", replaced(json, "journal_version\": 1", "journal_version\": 2"));
        QVERIFY_CONTAINS(refusalOf([&] { recoverJournal(folder.path()); }), "a later Netwright");
        folder.write("journal.json", replaced(json, "entries", "other"));
        QVERIFY_CONTAINS(refusalOf([&] { recoverJournal(folder.path()); }), "is damaged");
    }

    void aRecipeCarriesItsVersion() {
        const Folder folder;
        writeRecipe(folder / "r.json", std::vector{bypass("first"), bypass("second")});
        const std::string json = contentOf(folder / "r.json");
        QCOMPARE(QString::fromStdString(json).count("\"recipe_version\":1"), 1);
        QCOMPARE(parseRecipe(json).size(), 2);
        QVERIFY_CONTAINS(refusalOf([&] { parseRecipe(replaced(json, ":1", ":2")); }), "recipe version 2");
    }
};

QTEST_GUILESS_MAIN(TestJournal)
#include "test_journal.moc"
