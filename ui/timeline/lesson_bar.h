#pragma once

#include "core/formats/lesson.h"

#include <QFrame>
#include <QLabel>
#include <QPushButton>

namespace netwright {

/// A lesson's text above its graph, one step at a time.
class LessonBar : public QFrame {
    Q_OBJECT

public:
    explicit LessonBar(std::shared_ptr<const Lesson> lesson);

    void goTo(std::size_t step);

Q_SIGNALS:
    void cued(const netwright::Lesson::Cue& cue);

private:
    std::shared_ptr<const Lesson> m_lesson;
    std::size_t m_step = 0;
    QLabel* m_title;
    QLabel* m_text;
    QPushButton* m_back = new QPushButton("Back");
    QPushButton* m_next = new QPushButton("Next");
};

} // namespace netwright
