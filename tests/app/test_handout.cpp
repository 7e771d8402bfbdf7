#include "core/base/text.h"
#include "tests/support/browser.h"
#include "ui/text.h"

using namespace netwright;
using namespace netwright::test;

class TestHandout : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anExerciseIsDoneInABrowserAndMarked_data() {
        QTest::addColumn<QString>("lesson");
        QTest::addColumn<int>("step");
        QTest::addColumn<std::string>("picks");
        QTest::addColumn<QString>("verdict");
        QTest::newRow("before") << "01-diamond" << 5 << std::string("bottom top right left bottom") << "Well done";
        QTest::newRow("not before") << "01-diamond" << 5 << std::string("top left right bottom") << "Pick 2 was left";
        QTest::newRow("peak") << "06-half-the-memory" << 3 << std::string("growB shrinkB growA shrinkA join")
                              << "Well done";
        QTest::newRow("over the peak") << "06-half-the-memory" << 3 << std::string("growB growA shrinkB shrinkA join")
                                       << "While growA runs";
        QTest::newRow("makespan") << "09-two-workers" << 3 << std::string("prepare shortA long shortB join")
                                  << "Well done";
        QTest::newRow("too late") << "09-two-workers" << 3 << std::string("prepare shortA shortB long join")
                                  << "long starts at time 2";
    }

    void anExerciseIsDoneInABrowserAndMarked() {
        if (!hasBrowser())
            QSKIP("This needs chromium on the PATH.");
        QFETCH(QString, lesson);
        QFETCH(int, step);
        QFETCH(std::string, picks);
        QFETCH(QString, verdict);
        const Folder folder;
        const QString source = SOURCE_FOLDER "/resources/lessons/" + lesson + ".json";
        netwrightSays({"order", source, "-o", fromPath(folder / "handout.html")});
        // The download itself is held back, since it would go to the user's own folder.
        const std::string script = text(R"(
            for (let turn = 1; turn < {}; ++turn) document.querySelector('#nextPage').click();
            for (const name of '{}'.split(' ')) document.querySelector(`.box[title=${{name}}]`).click();
            document.querySelector('#download').onclick = event => event.preventDefault();
            document.querySelector('#student').value = 'student 7';
            document.querySelector('#save').click();)",
                                        step, picks);
        const QString page = afterClicks(folder, contentOf(folder / "handout.html"), script);
        QVERIFY_CONTAINS(captured(page, "id=.sentence.[^>]*>([^<]*)"), verdict);

        const QString saved = captured(page, "href=.data:application/json;charset=utf-8,([^ ]*). ");
        const Path answer = folder.write("answer.json", QByteArray::fromPercentEncoding(saved.toUtf8()).toStdString());
        netwrightSays({"mark", source, fromPath(answer), "-o", fromPath(folder / "marks.csv")});
        QVERIFY_CONTAINS(toQt(contentOf(folder / "marks.csv")), verdict == "Well done" ? "student 7,1,1," : verdict);
    }
};

QTEST_GUILESS_MAIN(TestHandout)
#include "test_handout.moc"
