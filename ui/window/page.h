#pragma once

#include "ui/canvas/graph_view.h"
#include "ui/canvas/minimap.h"
#include "ui/document/recorder.h"
#include "ui/lessons/lesson_bar.h"
#include "ui/window/change_notice.h"

#include "ui/lessons/lesson_editor.h"
#include "ui/window/loan_bar.h"
#include <QHBoxLayout>
#include <QPointer>

namespace netwright {

/// One tab: a document and its canvas, under the trail of graphs that led there.
class Page : public QWidget {
    Q_OBJECT

public:
    Page(History history, const QString& path, const QString& name);
    ~Page() override;

    Document& document() { return m_document; }
    GraphView& view() { return *m_view; }
    Minimap& minimap() { return *m_minimap; }
    Recorder& recorder() { return m_recorder; }
    ChangeNotice& notice() { return *m_notice; }

    /// A save waits for the verification of its edits.
    bool isWaitingToSave() const { return m_isWaitingToSave; }
    void setWaitingToSave(bool waits) { m_isWaitingToSave = waits; }

    LessonBar* lessonBar() const { return m_lessonBar; }
    void teach(std::shared_ptr<const Lesson> lesson);
    /// Null until it is opened.
    LessonEditor* lessonEditor() const { return m_lessonEditor; }
    void editLesson();
    /// The one of those two that is to stand above the timeline, if any.
    QWidget* lessonPane() const;
    /// The one that is being written, or else the one that is being taught.
    std::optional<Lesson> lesson() const;
    /// Null unless a Python program has lent the model, and has waited for it.
    LoanBar* loanBar() const { return m_loanBar; }
    LoanBar& showLoan(const Loan& loan);
    bool isAwaited() const { return m_loanBar && m_loanBar->isAwaited(); }
    bool hasUnsavedWork() const;
    /// Asks for a file and writes a picture of an area to it.
    void exportArea(const Rect& area);

Q_SIGNALS:
    void lessonWanted(const QString& path);
    void teachingChanged();
    void conversionWanted();

private:
    struct Crumb {
        QString title;
        std::function<void()> follow;
    };

    /// The graphs that led here, then the open groups around the selection.
    std::vector<Crumb> crumbs();
    void refreshTrail();

    Document m_document;
    Recorder m_recorder{m_document};
    ChangeNotice* m_notice = new ChangeNotice(m_document);
    LoanBar* m_loanBar = nullptr;
    GraphView* m_view;
    /// In its place, for a file that holds only weights.
    QWidget* m_weights = nullptr;
    Minimap* m_minimap = nullptr;
    QHBoxLayout* m_trail = new QHBoxLayout;
    /// The timeline shows these, and may be destroyed first.
    QPointer<LessonBar> m_lessonBar;
    QPointer<LessonEditor> m_lessonEditor;
    bool m_isWritingLesson = false;
    bool m_isWaitingToSave = false;
};

} // namespace netwright
