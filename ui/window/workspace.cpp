#include "ui/window/workspace.h"

#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/recipes/replay.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include "core/formats/onnx/onnx.h"
#include <QFileInfo>
#include <QTabBar>

namespace netwright {

namespace {

QString tabCaptionFor(const QString& name, const QWidget& tabs) {
    constexpr int mostLetters = 36;
    const QFontMetrics metrics = tabs.fontMetrics();
    return toCaption(metrics.elidedText(name, Qt::ElideMiddle, mostLetters * metrics.averageCharWidth()));
}

} // namespace

Workspace::Workspace(QWidget* parent) : QTabWidget(parent) {
    setObjectName("workspace");
    setDocumentMode(true);
    setTabsClosable(true);
    setMovable(true);
    // With many files the bar scrolls, since names that are cut to a few letters cannot be told apart.
    setElideMode(Qt::ElideNone);
    setUsesScrollButtons(true);
    tabBar()->setDrawBase(false);
    connect(this, &QTabWidget::tabCloseRequested, this, [this](int index) { close(index); });
    connect(this, &QTabWidget::currentChanged, this, &Workspace::pageChanged);
}

bool Workspace::hasUnsavedWork() const {
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index)); tab && tab->hasUnsavedWork())
            return true;
    return false;
}

void Workspace::chooseAndOpen() {
    chooseModels(this, "Open Models", [this](const QStringList& paths) {
        for (const QString& path : paths)
            open(path);
    });
}

void Workspace::finishOpening(const QString& path, const std::shared_future<History>& started) {
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index));
            tab && tab->document().path() == QFileInfo(path).absoluteFilePath())
            return setCurrentIndex(index);
    if (isLessonFile(toPath(path)))
        return openLesson(QFileInfo(path).absoluteFilePath());
    read(QFileInfo(path).absoluteFilePath(), true, started);
}

void Workspace::openExample(const QString& path) {
    read(path, false);
}

void Workspace::read(const QString& path, bool remember, const std::shared_future<History>& started) {
    const QString name = QFileInfo(path).fileName();
    auto* job = new Job;
    QWidget* waiting = addWaitingTab(job, "Opening", name);
    job->start([source = toPath(path), started](
                   const std::stop_token& stop) { return started.valid() ? started.get() : openHistory(source, stop); },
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
    setCurrentIndex(addTab(waiting, tabCaptionFor(name, *this)));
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
    auto* job = new Job;
    QWidget* waiting = addWaitingTab(job, "Opening", QFileInfo(path).fileName());
    job->start([source = toPath(path)](
                   const std::stop_token& stop) { return std::make_shared<const Lesson>(readLesson(source, stop)); },
               [this, waiting](const std::shared_ptr<const Lesson>& lesson) {
                   auto* opened = new Page(History("Opened", lesson->version), "", toLine(lesson->title));
                   opened->teach(lesson);
                   fill(waiting, opened);
                   if (!lesson->doubts.empty())
                       Q_EMIT announced(toLine(joined(lesson->doubts, " ")));
               },
               [this, waiting](const QString& message) {
                   discard(waiting);
                   showMessage(window(), "The lesson could not be opened", message);
               });
}

void Workspace::startNewGraph() {
    const Model empty =
        onnx_format::parse(R"(<ir_version: 9, opset_import: ["" : 18]> untitled (float[256] x) => () {})");
    addUnsaved(History("New", makeVersion(empty)), "untitled.onnx");
    document()->messenger().showPanel(PanelId::Operators);
    Q_EMIT announced("Drag an operator onto the canvas, near the node that it is to read from.");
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
            return makeVersion(convertToOnnx(version->model, stop), stop);
        },
        [this, name = source.name()](const VersionPtr& converted) {
            addUnsaved(History("Converted from " + name.toStdString(), converted),
                       QFileInfo(name).completeBaseName() + ".onnx");
        },
        [&source](const QString& message) {
            source.messenger().reportFailure("The model was not converted", message);
        });
}

void Workspace::adopt(Page* page, int index) {
    insertTab(index, page, "");
    const auto retitle = [this, page] {
        const Document& shown = page->document();
        setTabText(indexOf(page), tabCaptionFor(shown.name(), *this) + (shown.isModified() ? " •" : ""));
        setTabToolTip(indexOf(page), toToolTip(shown.path()));
    };
    retitle();
    connect(&page->document(), &Document::fileChanged, this, retitle);
    connect(&page->document().messenger(), &Messenger::announced, this, &Workspace::announced);
    connect(&page->document().messenger(), &Messenger::formWanted, this,
            [this, page](const Step& preset) { Q_EMIT formWanted(*page, preset); });
    connect(&page->notice(), &ChangeNotice::reloadWanted, this,
            [this, page](bool withEdits) { reload(*page, withEdits); });
    connect(page, &Page::teachingChanged, this, &Workspace::pageChanged);
    connect(page, &Page::conversionWanted, this, [this, page] { convert(*page); });
    connect(page, &Page::lessonWanted, this, &Workspace::openLesson);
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

} // namespace netwright
