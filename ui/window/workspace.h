#pragma once

#include "ui/window/page.h"

#include <QTabWidget>
#include <future>

namespace netwright {

/// The open models, as tabs, and all that moves them to and from files.
class Workspace : public QTabWidget {
    Q_OBJECT

public:
    explicit Workspace(QWidget* parent = nullptr);

    /// Null if no model is in front, or it is still being read.
    Page* page() const { return qobject_cast<Page*>(currentWidget()); }
    Document* document() const { return page() ? &page()->document() : nullptr; }
    bool hasUnsavedWork() const;

    void chooseAndOpen();
    void open(const QString& path) { finishOpening(path, {}); }
    /// `started` is the reading of that file, if it has begun already.
    void finishOpening(const QString& path, const std::shared_future<History>& started);
    /// Saving an example asks for a new file.
    void openExample(const QString& path);
    void openLesson(const QString& path);
    /// A model with one input, and no nodes yet.
    void startNewGraph();
    void addUnsaved(History history, const QString& name);
    void openLent(const Loan& loan, const Loan::Lent& lent);
    /// Opens its ONNX form in a new tab.
    void convert(Page& page);
    /// Asks what to do with the edits that an earlier process left unsaved. Returns whether there are any.
    bool offerRecovery();

    /// Each calls `then` only if it went through. None blocks.
    void save(Page& page, bool askForFile, const std::function<void()>& then = [] {});
    void close(int index, const std::function<void()>& then = [] {});
    void closeAll(const std::function<void()>& then);

Q_SIGNALS:
    /// Another page is in front, or none.
    void pageChanged();
    /// The only model has gone back to the program that opened the window.
    void noLongerNeeded();
    void recentFilesChanged();
    void contextMenuWanted(QPoint globalPosition);
    void announced(const QString& news);
    void formWanted(netwright::Page& page, const netwright::Step& preset);

private:
    void read(const QString& path, bool remember, const std::shared_future<History>& started = {});
    /// Holds the place of a page while a job makes its history.
    QWidget* addWaitingTab(Job* job, const QString& activity, const QString& name);
    void fill(QWidget* waiting, Page* page);
    void recover(const AbandonedJournal& journal);
    void reload(Page& page, bool withEdits);
    void adopt(Page* page, int index);
    /// Waits for the verification, and asks first if the model has problems or wrong results. `verb` is "Save".
    void askIfUnfit(Page& page, const QString& verb, const std::function<void()>& proceed);
    void giveBack(Page& page, const std::function<void()>& then);
    void write(Page& page, const QString& path, const std::function<void()>& then);
    void chooseAndWrite(Page& page, const std::function<void()>& then);
    void discard(QWidget* tab);
};

} // namespace netwright
