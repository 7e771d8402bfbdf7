#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "tests/support/driver.h"
#include "tests/support/numbered_models.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QDir>
#include <QLabel>

#include <QAbstractItemView>
#include <QComboBox>
#include <QInputDialog>
#include <fstream>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Abs(b) }";

void bypass(Driver& user, const char* node) {
    user.clickNode(node);
    user.menu({"Prune", "Bypass"});
    user.confirm();
}

void awaitJournal(Driver& user) {
    Driver::waitFor([&] { return user.workspace().page() && user.workspace().page()->recorder().isUpToDate(); },
                    "the journal");
}

void crash(Driver& user) {
    awaitJournal(user);
    user.restart();
}

qsizetype countJournals() {
    return QDir(settings::recoveryFolder()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).size();
}

Path openChain(Driver& user) {
    Path path = user.folder.save("модель 模型.onnx", parse(chain)->model);
    user.open(path);
    return path;
}

void save(Driver& user) {
    user.press(QKeySequence::Save);
    Driver::waitFor([&] { return !user.document().isModified(); }, "the save");
}

void renameValue(Driver& user, const char* value, const char* name) {
    user.applyRecipe(text(R"([{{"edit": "rename", "value": "{}", "to": "{}"}}])", value, name));
}

/// Opens two branches, and moves the second ahead of the first.
void orderByHand(Driver& user) {
    user.openText("g (float[2] x) => (float[2] y) { [left] a = Sin(x)  [right] b = Cos(x)  [sum] c = Add(a, b)  [last] "
                  "y = Neg(c) }");
    user.menu({"Order", "File Order"});
    user.settle();
    auto* list = Driver::find<QAbstractItemView>("Steps");
    const auto row = [&](int index) { return list->visualRect(list->model()->index(index, 0)).center(); };
    QTest::mousePress(list->viewport(), Qt::LeftButton, {}, row(1));
    QTest::mouseRelease(list->viewport(), Qt::LeftButton, {}, row(0));
    user.settle();
}

std::string orderShown(Driver& user) {
    user.settle();
    return namesOf(user.model(), user.document().orderState().schedule().steps);
}

void placeOnDevice(Driver& user, const char* node) {
    user.clickNode(node);
    user.menu({"Model", "PyTorch Devices", "Assign a Device"});
    QTest::keyClick(Driver::find<QInputDialog>(), Qt::Key_Return);
}

} // namespace

class TestRecovery : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void editsComeBackWithTheirHistory() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        save(user);
        bypass(user, "second");
        awaitJournal(user);
        QVERIFY2(!user.workspace().offerRecovery(), "The journal of an open tab is not abandoned.");

        for (int crashes = 0; crashes < 2; ++crashes) {
            crash(user);
            user.menu({"File", "Recover Edits"});
            QVERIFY_CONTAINS(user.answer("Recover"), "модель 模型.onnx: 2 edits");
            user.settle();
            QCOMPARE(dump(user.model()), "x → y: y=Abs(x)");
            QCOMPARE(toPath(user.document().path()), path);
            QVERIFY(user.document().isModified());
        }
        user.press(QKeySequence::Undo);
        QVERIFY(!user.document().isModified());
        user.press(QKeySequence::Undo);
        QCOMPARE(dump(user.model()), dump(parse(chain)->model));

        user.menu({"File", "Close"});
        user.answer("Don't Save");
        QTRY_COMPARE(countJournals(), 0);
    }

    void weightsComeBackAsTheyWereRead() {
        Driver user;
        const auto writeArray = [&](double number) {
            writeFiles(planFile(user.folder / "w.npy",
                                npyContent(makeTensor(ElementType::Float32, {600}, std::vector(600, number)))));
        };
        user.open(user.folder.save("m.onnx", numberedModel("ONNX", 1)));
        writeArray(5);
        user.applyRecipe(R"([{"edit": "set_tensor", "value": "w", "data": "w.npy"}])");
        awaitJournal(user);
        save(user);
        writeArray(6);
        renameValue(user, "y", "z");
        const std::string had = describeContent(user.model());
        crash(user);
        QCOMPARE(QFileInfo(settings::recoveryFolder()).permissions() & (QFile::ReadGroup | QFile::ReadOther), 0);
        user.menu({"File", "Recover Edits"});
        user.answer("Recover");
        user.settle();
        QCOMPARE(user.document().history().position(), 2);
        save(user);
        QCOMPARE(describeFile(user.folder / "m.onnx"), had);
    }

    void aJournalIsOfferedWhateverItsLockSays() {
        Driver user;
        openChain(user);
        bypass(user, "first");
        crash(user);
        const QFileInfo journal =
            QDir(settings::recoveryFolder()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot).at(0);
        for (const char* lock : {"", "1\nnetwright\nan-earlier-container\n"}) {
            std::ofstream(toPath(journal.filePath()) / "lock") << lock;
            QVERIFY(user.workspace().offerRecovery());
            user.answer("Later");
            user.restart();
        }
    }

    void everyFileOfAModelIsWatched_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("weights");
        QTest::newRow("Paddle") << "Paddle" << "inference.pdmodel" << "inference.pdiparams";
        QTest::newRow("Caffe2") << "Caffe2" << "predict_net.pb" << "init_net.pb";
        QTest::newRow("ONNX") << "ONNX with a weights file" << "m.onnx" << "m.onnx.data";
    }

    void everyFileOfAModelIsWatched() {
        QFETCH(const QString, kind);
        QFETCH(const QString, name);
        QFETCH(const QString, weights);
        for (const bool savesAs : {false, true}) {
            Driver user;
            const Path path = user.folder / name.toStdString();
            user.open(user.folder.save((savesAs ? "first/" + name : name).toStdString(),
                                       numberedModel(kind.toStdString(), 1)));
            if (savesAs) {
                user.menu({"File", "Save As"});
                user.chooseFile(path);
                QTRY_COMPARE(user.document().path(), fromPath(path));
            }
            const Path newer = user.folder.save("newer/" + name.toStdString(), numberedModel(kind.toStdString(), 3));
            const std::string theirs = describeFile(newer);
            std::filesystem::rename(newer.parent_path() / toPath(weights), user.folder / weights.toStdString());
            QCOMPARE(Driver::find<QLabel>("noticeText")->text(), weights + " has changed on disk.");
            user.press(QKeySequence::Save);
            QVERIFY_CONTAINS(user.answer("Cancel"), "has changed " + weights);
            QCOMPARE(describeFile(path), theirs);
        }
    }

    void harmToAnotherFileIsAskedAbout() {
        Driver user;
        const Path path = user.folder.write("m.pbtxt", "op { type: 'Relu' input: 'x' output: 'y' }  # Mine.");
        user.open(path);
        renameValue(user, "y", "z");
        user.press(QKeySequence::Save);
        QVERIFY_CONTAINS(user.answer("Cancel"), "a comment on line 1");
        QVERIFY(contentOf(path).contains("Mine"));
        user.press(QKeySequence::Save);
        user.answer("Write Anyway");
        QTRY_VERIFY(!user.document().isModified());

        user.open(user.folder.save("model.onnx", numberedModel("ONNX", 1)));
        user.folder.write("model.safetensors", "a checkpoint");
        user.menu({"File", "Export as PyTorch"});
        user.chooseFile(user.folder / "model.py");
        QVERIFY_CONTAINS(user.answer("Cancel"), "'model.safetensors', which is there already");
        QCOMPARE(contentOf(user.folder / "model.safetensors"), "a checkpoint");
    }

    void anOwnOrderOutlastsEditsAndOtherOrders() {
        Driver user;
        orderByHand(user);
        bypass(user, "last");
        QVERIFY(orderShown(user).starts_with("right left sum"));
        user.press(QKeySequence::Undo);
        QCOMPARE(orderShown(user), "right left sum last");
        user.menu({"Order", "File Order"});
        QCOMPARE(orderShown(user), "left right sum last");
        QTest::keyClick(Driver::find<QComboBox>("Order"), Qt::Key_End);
        QCOMPARE(orderShown(user), "right left sum last");

        const Path path = toPath(user.document().path());
        user.menu({"File", "Close"});
        QVERIFY_CONTAINS(user.answer("Store the Order"), "loses your own order");
        QTRY_VERIFY(user.document().isModified());
        user.answer("Save");
        QTRY_COMPARE(user.workspace().count(), 0);
        QVERIFY(dump(openModel(path)).contains("b=Cos(x) a=Sin(x)"));
    }

    void aPlacementIsSavedBeforeItsTabCloses() {
        Driver user;
        const Path path = openChain(user);
        placeOnDevice(user, "second");
        user.menu({"File", "Close"});
        user.answer("Save the Placement…");
        user.chooseFile(user.folder / "devices.json");
        QTRY_COMPARE(user.workspace().count(), 0);

        user.open(path);
        user.menu({"Model", "PyTorch Devices", "Open a Device Placement"});
        user.chooseFile(user.folder / "devices.json");
        QTRY_COMPARE(addressed(user.document().handWork().all(), user.model()).placement,
                     (NameMap{{"second", "cuda:0"}}));
        QVERIFY(!user.document().hasUnsavedWork());
    }

    void handWorkOutlastsACrash() {
        Driver user;
        orderByHand(user);
        placeOnDevice(user, "sum");
        crash(user);
        user.menu({"File", "Recover Edits"});
        QVERIFY_CONTAINS(user.answer("Recover"), "your own order and a device placement");
        QCOMPARE(orderShown(user), "right left sum last");
        QVERIFY(user.document().handWork().hasUnsavedPlacement());
    }

    void laterKeepsThemAndDiscardDoesNot() {
        Driver user;
        openChain(user);
        bypass(user, "first");
        for (const char* choice : {"Later", "Discard"}) {
            user.workspace().page() ? crash(user) : user.restart();
            QVERIFY(user.workspace().offerRecovery());
            user.answer(choice);
        }
        QTRY_COMPARE(countJournals(), 0);
    }

    void savedEditsLeaveNothingToRecover() {
        Driver user;
        openChain(user);
        bypass(user, "first");
        save(user);
        crash(user);
        QVERIFY(!user.workspace().offerRecovery());
        QCOMPARE(countJournals(), 0);
    }

    void aChangedFileIsReloadedWithTheEdits() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        user.folder.save(path.filename().string(), parse(replaced(chain, "Abs", "Sigmoid"))->model);
        QVERIFY_CONTAINS(Driver::find<QLabel>("noticeText")->text(), "has changed on disk");
        user.press(QKeySequence::Save);
        QVERIFY_CONTAINS(user.answer("Cancel"), "Another program has changed");

        Driver::click(Driver::find<QPushButton>("replay"));
        QTRY_COMPARE(dump(user.model()), "x → y: b=Neg(x) y=Sigmoid(b)");
        QCOMPARE(user.workspace().count(), 1);
        QVERIFY(user.document().isModified());
    }

    void editsThatNoLongerFitKeepTheirTab() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        user.folder.save(path.filename().string(), parse(replaced(chain, "first", "renamed"))->model);
        Driver::click(Driver::find<QPushButton>("replay"));
        QVERIFY_CONTAINS(user.answer("OK"), "Edit 1 of 1");
        QCOMPARE(user.workspace().count(), 2);
    }

    void weightsAreNotSavedFromAFileThatWasRewritten() {
        Driver user;
        const auto withWeights = [](const char* number) {
            return bytesOf(parse(text("g (float[600] x) => (float[600] y) <float[600] w = {{{}}}> {{ [first] a = "
                                      "Relu(x)  y = Add(a, w) }}",
                                      joined(std::vector<std::string>(600, number), ",")))
                               ->model);
        };
        user.open(user.folder.write("m.onnx", withWeights("1")));
        bypass(user, "first");
        // In place, as exporters do it.
        std::ofstream(user.folder / "m.onnx", std::ios::binary) << withWeights("2");
        user.press(QKeySequence::Save);
        user.answer("Replace Them");
        QVERIFY_CONTAINS(user.answer("OK"), "its weights can no longer be read");
        QCOMPARE(contentOf(user.folder / "m.onnx"), withWeights("2"));
        QVERIFY(user.document().isModified());

        Driver::click(Driver::find<QPushButton>("replay"));
        QTRY_VERIFY(areCurrent(user.document().files()));
        user.press(QKeySequence::Save);
        QTRY_VERIFY(!user.document().isModified());
        QCOMPARE(dump(openModel(user.folder / "m.onnx")), dump(user.model()));
    }
};

QTEST_MAIN(TestRecovery)
#include "test_recovery.moc"
