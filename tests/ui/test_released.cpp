// What users stored with earlier releases opens whole.

#include "core/codegen/pytorch.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/recipes/recovery.h"
#include "core/teaching/lesson.h"
#include "tests/support/driver.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QDockWidget>

using namespace netwright;
using namespace netwright::test;

namespace fs = std::filesystem;

namespace {

const Path stored = Path(SOURCE_FOLDER) / "tests/released/0.1";
const std::string editedGraph = "x → y: p=Mul(x,w) q=Relu(p) r=Add(q,b) y=Neg(r) r_1=Add(q,b_1) | w,b,b_1";

std::vector<double> weightOf(const Model& model) {
    return model.value(Addresses(model).value("w")).weight->numbers(2).value();
}

/// Lays the files out as they were when the release was killed, and returns the journal's folder.
Path restoreJournal(const Folder& folder) {
    fs::copy(stored, folder.path(), fs::copy_options::recursive);
    const Path journal = *fs::directory_iterator(folder / "state/netwright/recovery");
    // Git keeps no dates.
    const std::string json = replaced(contentOf(journal / "journal.json"), "1798523271674762991",
                                      std::to_string(FileStamp::of(folder / "model.onnx").modified));
    writeFiles(planFile(journal / "journal.json", contentFrom(replaced(json, "/tmp/fixture", folder.path().string()))));
    return journal;
}

} // namespace

class TestReleased : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRecipeWithPastedNodes() {
        const VersionPtr result =
            edited(makeVersion(openModel(stored / "model.onnx")), contentOf(stored / "recipe.json"), stored);
        QCOMPARE(dump(result->model), editedGraph);
        QCOMPARE(weightOf(result->model), (std::vector{5.0, 6.0}));
    }

    void aJournal() {
        Driver user;
        restoreJournal(user.folder);
        qputenv("XDG_STATE_HOME", (user.folder / "state").string());
        user.menu({"File", "Recover Edits"});
        QVERIFY_CONTAINS(user.answer("Recover"), "model.onnx: 2 edits");
        // It has neither a copy of the array nor a digest of the result.
        QTRY_VERIFY(user.workspace().page());
        QVERIFY_CONTAINS(user.answer("OK"), "w.npy', which may have changed");
        QCOMPARE(dump(user.model()), editedGraph);
        QCOMPARE(weightOf(user.model()), (std::vector{5.0, 6.0}));
        QCOMPARE(user.document().history().position(), 2);
    }

    void aPlacement() {
        const Model model = openModel(stored / "model.onnx");
        QCOMPARE(addressed({readPlacement(model, stored / "placement.json")}, model).placement,
                 (NameMap{{"/head/Mul", "cuda:0"}, {"/head/Relu", "cuda:0"}, {"/tail/Neg", "cpu"}}));
    }

    void aLesson() {
        const Lesson lesson = readLesson(stored / "lesson.json");
        QCOMPARE(lesson.title, "Priorities and constants");
        QCOMPARE(lesson.version->model.node(Addresses(lesson.version->model).node("urgent")).priority, -1);
        QCOMPARE(lesson.cues.at(1).order.by, OrderKind::Priority);
        QCOMPARE(lesson.cues.size(), 4);
    }

    void theSettings() {
        Driver user;
        user.settings.write("netwright/netwright.ini", contentOf(stored / "config/netwright/netwright.ini"));
        user.restart();
        QCOMPARE(settings::recentFiles(), QStringList{"/tmp/fixture/model.onnx"});
        QCOMPARE(&Theme::current(), &Theme::dark());
        // Qt restores a geometry only on a screen of about the same size.
        QCOMPARE(settings::windowGeometry().size(), 66);
        QVERIFY(user.window().restoreState(settings::windowState()));
        QCOMPARE(user.window().tabifiedDockWidgets(user.window().dockOf(PanelId::Inspector)).size(), 4);
    }
};

QTEST_MAIN(TestReleased)
#include "test_released.moc"
