#pragma once

#include "core/teaching/marking.h"
#include "ui/document/document.h"

#include <QFrame>
#include <QLabel>
#include <QPushButton>

namespace netwright {

/// A lesson's text, one step at a time. It keeps the picks of each exercise.
class LessonBar : public QFrame {
    Q_OBJECT

public:
    LessonBar(std::shared_ptr<const Lesson> lesson, Document& document, QWidget* parent);

    const Lesson& lesson() const { return *m_lesson; }
    /// Does nothing past either end.
    void turn(int steps);
    /// Sets the timeline to its present step again.
    void resume() { goTo(m_step); }

    bool hasUnsavedAnswers() const { return m_picks != m_savedPicks; }
    /// `then` is called once they are written.
    void saveAnswers(const std::function<void()>& then);
    void giveUpAnswers() { m_savedPicks = m_picks; }

Q_SIGNALS:
    void lessonWanted(const QString& path);

private:
    void goTo(std::size_t step);
    void keepPicks();

    std::shared_ptr<const Lesson> m_lesson;
    Document& m_document;
    Path m_following;
    std::size_t m_step = 0;
    Picks m_picks;
    Picks m_savedPicks;
    QString m_student;
    QLabel* m_title;
    QLabel* m_text;
    QPushButton* m_back = new QPushButton("Back");
    QPushButton* m_next = new QPushButton;
};

} // namespace netwright
