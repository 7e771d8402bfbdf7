#include "tests/support/driver.h"
#include "tests/support/shortcuts.h"
#include "ui/text.h"

#include <QDir>
#include <QLineEdit>
#include <QMenuBar>
#include <QProcess>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>

using namespace netwright;
using namespace netwright::test;

namespace {

const QDir root(SOURCE_FOLDER);

QStringList pages() {
    QStringList names{"README.md"};
    for (const QString& name : QDir(root.filePath("docs")).entryList({"*.md"}))
        names.append("docs/" + name);
    return names;
}

QString textOf(const QString& page) {
    return toQt(contentOf(toPath(root.filePath(page))));
}

QStringList captures(const QString& content, const QString& pattern) {
    QStringList found;
    for (const auto& match : QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(content))
        found.append(match.captured(1));
    return found;
}

/// "File › Open", for each entry and each menu.
QStringList entriesOf(const QWidget& menu, const QString& way) {
    QStringList entries;
    for (const QAction* action : menu.actions()) {
        const QString entry = way + action->text().remove('&').remove(u'…');
        if (!action->isSeparator())
            entries.append(entry);
        if (action->menu())
            entries += entriesOf(*action->menu(), entry + " › ");
    }
    return entries;
}

void clickLink(QTextBrowser& browser, const QString& words) {
    QTextCursor cursor = browser.document()->find(words, 0, QTextDocument::FindCaseSensitively);
    cursor.setPosition(cursor.selectionStart() + 1);
    browser.setTextCursor(cursor);
    QTest::mouseClick(browser.viewport(), Qt::LeftButton, {}, browser.cursorRect().center());
}

} // namespace

class TestManual : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The lines of a page run in turn among the examples. A synopsis has FILE in it.
    void theCommandsRun_data() {
        QTest::addColumn<QStringList>("lines");
        for (const QString& page : pages())
            if (const QStringList lines = captures(textOf(page), "^    ((?:netwright|echo) (?!.*FILE).*)$");
                !lines.isEmpty())
                QTest::newRow(qPrintable(page)) << lines;
    }

    void theCommandsRun() {
        QFETCH(QStringList, lines);
        const Folder folder;
        std::filesystem::copy(example("resnet50.onnx").parent_path(), folder.path());
        for (const QString& line : lines) {
            QProcess shell;
            shell.setWorkingDirectory(fromPath(folder.path()));
            shell.start("sh", {"-c", "PATH=$0:$PATH; " + line, QCoreApplication::applicationDirPath()});
            QVERIFY(shell.waitForFinished(400'000));
            QVERIFY2(shell.exitCode() == (line.contains("# exits with 1") ? 1 : 0),
                     qPrintable(line + "\n" + shell.readAllStandardError()));
        }
    }

    void theSynopsisHasEveryFlag() {
        const auto helpFor = [](const QStringList& arguments) {
            QProcess program;
            program.start(QCoreApplication::applicationDirPath() + "/netwright", arguments);
            program.waitForFinished();
            return QString(program.readAllStandardOutput()).split('\n', Qt::SkipEmptyParts);
        };
        const QString manual = textOf("docs/commands.md") + textOf("docs/debugging.md");
        const QStringList commands = helpFor({"--complete", ""});
        QVERIFY(commands.contains("convert"));
        for (const QString& command : commands)
            for (const QString& flag : helpFor({"--complete", command, "--"}))
                QVERIFY2(manual.contains(flag), qPrintable(command + " " + flag));
    }

    void theLinksLeadSomewhere() {
        for (const QString& page : pages())
            for (const QString& link : captures(textOf(page), "[]][(]((?!http)[^)]+)[)]")) {
                const QString file =
                    link.startsWith('#') ? page : QFileInfo(page).path() + "/" + link.section('#', 0, 0);
                QVERIFY2(root.exists(file), qPrintable(page + ": " + link));
                if (link.contains('#'))
                    QVERIFY2(captures(textOf(file).toLower(), "^#+ (.*)$")
                                 .replaceInStrings(" ", "-")
                                 .contains(link.section('#', 1)),
                             qPrintable(page + ": " + link));
            }
    }

    void theMenusHaveWhatThePagesName() {
        Driver user;
        const QStringList entries = entriesOf(*user.window().menuBar(), {});
        QStringList missing;
        for (const QString& page : pages() << "CHANGELOG.md") {
            const QString content = textOf(page).simplified();
            for (const auto& start :
                 QRegularExpression("\\b[A-Z][a-z]+( › [^›.,|]{1,18}(?= › ))* › ").globalMatch(content)) {
                const QString rest = content.mid(start.capturedStart(), 120);
                const auto isNamed = [&](const QString& entry) {
                    return entry.contains(u'›') && rest.startsWith(entry) && !rest.mid(entry.size()).startsWith(" ›");
                };
                if (std::ranges::none_of(entries, isNamed))
                    missing.append(page + ": " + rest.left(50));
            }
        }
        QVERIFY2(missing.isEmpty(), qPrintable(missing.join('\n')));
    }

    void helpOpensItAndFindsASection() {
        QTest::failOnWarning(QRegularExpression("QFSFileEngine"));
        Driver user;
        user.press(Qt::Key_F1);
        QTextBrowser& browser = *Driver::find<QTextBrowser>("Manual");
        clickLink(browser, "Tutorial");
        QVERIFY(browser.toPlainText().startsWith("Tutorial"));
        QTRY_COMPARE(browser.horizontalScrollBar()->maximum(), 0);
        Driver::click(Driver::find<QPushButton>("manualBack"));
        QVERIFY(browser.toPlainText().startsWith("The Netwright manual"));
        QVERIFY(browser.document()->firstBlock().blockFormat().bottomMargin() > 0);

        auto* query = Driver::find<QLineEdit>("Search the manual");
        QTest::keyClicks(query, "set_progress terminal");
        QTest::keyClick(query, Qt::Key_Return);
        clickLink(browser, "Good to know");
        QVERIFY(browser.toPlainText().startsWith("The Python package"));
        QVERIFY(browser.viewport()->rect().contains(browser.cursorRect(browser.document()->find("Good to know"))));
        QVERIFY(browser.verticalScrollBar()->value() > 0);
    }

    void theShortcutsAreThoseOfTheMenus() {
        QVERIFY2(textOf("docs/shortcuts.md") == toQt(shortcutsPage(Driver().window())), "Run ./dev docs.");
    }
};

QTEST_MAIN(TestManual)
#include "test_manual.moc"
