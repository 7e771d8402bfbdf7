#pragma once

#include "ui/document/document.h"
#include "ui/lessons/goal_field.h"

#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>

namespace netwright {

/// Writes a lesson on a document's graph, by capturing the timeline as it is set. It stands above the timeline.
class LessonEditor : public QFrame {
    Q_OBJECT

public:
    LessonEditor(Document& document, Lesson start, QWidget* parent);

    /// On the document's present version.
    Lesson lesson() const;
    bool isModified() const { return m_revision != m_savedRevision; }
    /// `then` is called once it is written.
    void save(bool asksForFile, const std::function<void()>& then = [] {});
    void giveUpChanges() { m_savedRevision = m_revision; }

Q_SIGNALS:
    void lessonWanted(const QString& path);
    void dismissed();

private:
    QLayout* buildStepButtons();
    void capture(bool replaces);
    void moveStep(int by);
    void listSteps(int current);
    void presentStep();
    void checkGoal();
    void write(const QString& path, const std::function<void()>& then);
    Lesson::Cue* currentCue();

    Document& m_document;
    Lesson m_lesson;
    int m_revision = 0;
    int m_savedRevision = 0;
    QLineEdit* m_title = new QLineEdit;
    QLineEdit* m_summary = new QLineEdit;
    QListWidget* m_steps = new QListWidget;
    QPlainTextEdit* m_text = new QPlainTextEdit;
    GoalField* m_goal = new GoalField;
    QLabel* m_remark;
    std::vector<QWidget*> m_needStep;
    Job m_goalJob;
};

} // namespace netwright
