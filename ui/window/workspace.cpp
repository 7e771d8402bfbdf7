#include "ui/window/workspace.h"

#include "core/base/text.h"
#include "core/edits/replay.h"
#include "core/graph/dialect.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QTabBar>

namespace netwright {

Workspace::Workspace(QWidget* parent) : QTabWidget(parent) {
    setObjectName("workspace");
    setDocumentMode(true);
    setTabsClosable(true);
    setMovable(true);
    setElideMode(Qt::ElideMiddle);
    tabBar()->setDrawBase(false);
    connect(this, &QTabWidget::tabCloseRequested, this, [this](int index) { close(index); });
    connect(this, &QTabWidget::currentChanged, this, &Workspace::pageChanged);
}

bool Workspace::hasUnsavedWork() const {
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index)); tab && tab->document().isModified())
            return true;
    return false;
}

void Workspace::chooseAndOpen() {
    chooseModels(this, "Open Models", [this](const QStringList& paths) {
        for (const QString& path : paths)
            open(path);
    });
}

void Workspace::open(const QString& path) {
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index));
            tab && tab->document().path() == QFileInfo(path).absoluteFilePath())
            return setCurrentIndex(index);
    read(QFileInfo(path).absoluteFilePath(), true);
}

void Workspace::openExample(const QString& path) {
    read(path, false);
}

void Workspace::read(const QString& path, bool remember) {
    const QString name = QFileInfo(path).fileName();
    auto* job = new Job;
    QWidget* waiting = addWaitingTab(job, "Opening", name);
    job->start([source = toPath(path)](const std::stop_token& stop) { return openHistory(source, stop); },
               [this, waiting, path, name, remember](const History& history) {
                   fill(waiting, new Page(history, remember ? path : "", name));
                   if (remember)
                       settings::addRecentFile(path);
                   Q_EMIT recentFilesChanged();
               },
               [this, waiting](const QString& message) {
                   discard(waiting);
                   showMessage(window(), "The file could not be opened", message);
               });
}

QWidget* Workspace::addWaitingTab(Job* job, const QString& activity, const QString& name) {
    auto* waiting = new QWidget;
    job->setParent(waiting);
    auto* busy = new BusyBar(*job, activity + " " + name + "…");
    (new QVBoxLayout(waiting))->addWidget(busy, 0, Qt::AlignCenter);
    connect(busy, &BusyBar::cancelled, this, [this, waiting] { discard(waiting); });
    setCurrentIndex(addTab(waiting, toCaption(name)));
    return waiting;
}

void Workspace::fill(QWidget* waiting, Page* page) {
    const bool wasInFront = currentWidget() == waiting;
    adopt(page, indexOf(waiting));
    if (wasInFront) {
        setCurrentWidget(page);
        page->setFocus();
    }
    discard(waiting);
}

void Workspace::openLesson(const QString& path) {
    m_lessonJob.start(
        [source = toPath(path)](const std::stop_token& stop) {
            const auto lesson = std::make_shared<const Lesson>(readLesson(source));
            return std::pair(lesson, makeVersion(lesson->model, stop));
        },
        [this](const std::pair<std::shared_ptr<const Lesson>, VersionPtr>& read) {
            auto* opened = new Page(History("Opened", read.second), "", toLine(read.first->title));
            opened->teach(read.first);
            adopt(opened, count());
            setCurrentWidget(opened);
            connect(opened->lessonBar(), &LessonBar::cued, this, &Workspace::cued);
            opened->lessonBar()->goTo(0);
        },
        [this](const QString& message) { showMessage(window(), "The lesson could not be opened", message); });
}

void Workspace::addUnsaved(History history, const QString& name) {
    auto* added = new Page(std::move(history), "", name);
    adopt(added, currentIndex() + 1);
    setCurrentWidget(added);
    added->setFocus();
    added->recorder().refresh();
}

void Workspace::convert(Page& page) {
    Document& source = page.document();
    source.editJob().start(
        [version = source.version()](const std::stop_token& stop) {
            return makeVersion(version->model.dialect->toOnnx(version->model, stop), stop);
        },
        [this, name = source.name()](const VersionPtr& converted) {
            addUnsaved(History("Converted from " + name.toStdString(), converted),
                       QFileInfo(name).completeBaseName() + ".onnx");
        },
        [&source](const QString& message) { Q_EMIT source.failed("The model was not converted", message); });
}

void Workspace::adopt(Page* page, int index) {
    insertTab(index, page, "");
    const auto retitle = [this, page] {
        const Document& shown = page->document();
        setTabText(indexOf(page), toCaption(shown.name()) + (shown.isModified() ? " •" : ""));
        setTabToolTip(indexOf(page), toToolTip(shown.path()));
    };
    retitle();
    connect(&page->document(), &Document::fileChanged, this, retitle);
    connect(&page->document(), &Document::announced, this, &Workspace::announced);
    connect(&page->document(), &Document::formWanted, this,
            [this, page](const Step& preset) { Q_EMIT formWanted(*page, preset); });
    connect(&page->notice(), &ChangeNotice::reloadWanted, this,
            [this, page](bool withEdits) { reload(*page, withEdits); });
    connect(&page->view(), &GraphView::contextMenuWanted, this, &Workspace::contextMenuWanted);
}

void Workspace::discard(QWidget* tab) {
    for (Job* job : tab->findChildren<Job*>())
        job->cancel();
    if (auto* closed = qobject_cast<Page*>(tab))
        closed->recorder().forget();
    removeTab(indexOf(tab));
    tab->deleteLater();
}

void Workspace::save(Page& page, bool askForFile, const std::function<void()>& then) {
    if (page.document().saveJob().isRunning())
        return Q_EMIT announced("Still saving.");
    const auto proceed = [this, &page, askForFile, then] {
        askForFile || page.document().path().isEmpty() ? chooseAndWrite(page, then) : overwrite(page, then);
    };
    const std::vector<Problem> problems = page.document().unsavedProblems();
    if (problems.empty())
        return proceed();
    QMessageBox* box = makeQuestion(&page, "Save with Problems",
                                    toQt(text("Your edits have left {}, so the model may not load or run.\n\n{}",
                                              countOf(problems, "problem"), problems.front().message)),
                                    QMessageBox::Save | QMessageBox::Cancel);
    box->button(QMessageBox::Save)->setText("Save Anyway");
    box->setDefaultButton(QMessageBox::Cancel);
    connect(box->button(QMessageBox::Save), &QAbstractButton::clicked, &page, proceed, Qt::QueuedConnection);
    box->open();
}

void Workspace::overwrite(Page& page, const std::function<void()>& then) {
    const auto proceed = [this, &page, then] { write(page, page.document().path(), then); };
    if (std::ranges::all_of(page.document().files(), [](const FileStamp& file) {
            return file.isCurrent() || FileStamp::of(file.path).size < 0;
        }))
        return proceed();
    QMessageBox* box = makeQuestion(&page, "Changed on Disk",
                                    "Another program has changed " + page.document().name() +
                                        " since it was opened. Saving replaces those changes.",
                                    QMessageBox::Save | QMessageBox::Cancel);
    box->button(QMessageBox::Save)->setText("Replace Them");
    box->setDefaultButton(QMessageBox::Cancel);
    connect(box->button(QMessageBox::Save), &QAbstractButton::clicked, &page, proceed, Qt::QueuedConnection);
    box->open();
}

void Workspace::chooseAndWrite(Page& page, const std::function<void()>& then) {
    const Document& saved = page.document();
    const QString kinds = toQt(saved.model().dialect->fileKinds());
    const QString suffix = kinds.section(')', 0, 0).section('.', -1);
    auto* dialog = new QFileDialog(
        &page, "Save As", saved.path().isEmpty() ? settings::lastFolder() : QFileInfo(saved.path()).absolutePath(),
        kinds);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile(QFileInfo(saved.name()).completeBaseName() + "." + suffix);
    connect(dialog, &QFileDialog::filterSelected, dialog,
            [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.section('.', -1).chopped(1)); });
    connect(dialog, &QFileDialog::fileSelected, &page,
            [this, &page, then](const QString& path) { write(page, path, then); });
    dialog->open();
}

void Workspace::write(Page& page, const QString& path, const std::function<void()>& then) {
    page.document().save(path, [this, &page, then] {
        settings::addRecentFile(page.document().path());
        Q_EMIT recentFilesChanged();
        Q_EMIT announced("Saved " + page.document().path());
        then();
    });
}

void Workspace::close(int index, const std::function<void()>& then) {
    QWidget* tab = widget(index);
    const auto finish = [this, tab, then] {
        discard(tab);
        then();
    };
    auto* closing = qobject_cast<Page*>(tab);
    if (!closing || !closing->document().isModified())
        return finish();
    setCurrentIndex(index);
    QMessageBox* box = makeQuestion(closing, "Unsaved Changes",
                                    "Save the changes to " + closing->document().name() + " before closing it?",
                                    QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    box->button(QMessageBox::Discard)->setText("Don't Save");
    box->setDefaultButton(QMessageBox::Save);
    // Edits made while a long save runs are asked about again.
    const auto saveFirst = [this, closing, then] {
        save(*closing, false, [this, closing, then] { close(indexOf(closing), then); });
    };
    connect(box->button(QMessageBox::Save), &QAbstractButton::clicked, closing, saveFirst, Qt::QueuedConnection);
    connect(box->button(QMessageBox::Discard), &QAbstractButton::clicked, closing, finish, Qt::QueuedConnection);
    box->open();
}

void Workspace::closeAll(const std::function<void()>& then) {
    // Only tabs with unsaved work go one by one, so that cancelling leaves the others open.
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index)); tab && tab->document().isModified())
            return close(index, [this, then] { closeAll(then); });
    then();
}

} // namespace netwright
