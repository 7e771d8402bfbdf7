#include "ui/timeline/lesson_bar.h"

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>

namespace netwright {

LessonBar::LessonBar(std::shared_ptr<const Lesson> lesson)
    : m_lesson(std::move(lesson)), m_title(makeLabel({}, "title")), m_text(makeLabel()) {
    setObjectName("lesson");
    m_text->setObjectName("lessonText");
    m_text->setAlignment(Qt::AlignTop);
    m_back->setObjectName("lessonBack");
    m_next->setObjectName("lessonNext");
    m_next->setProperty("role", "primary");
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_back);
    buttons->addWidget(m_next);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 14, 16, 12);
    layout->setSpacing(10);
    layout->addWidget(m_title);
    layout->addWidget(m_text, 1);
    layout->addLayout(buttons);
    connect(m_back, &QPushButton::clicked, this, [this] { goTo(m_step - 1); });
    connect(m_next, &QPushButton::clicked, this, [this] { goTo(m_step + 1); });
}

void LessonBar::goTo(std::size_t step) {
    const Lesson::Cue& cue = m_lesson->cues.at(m_step = step);
    m_title->setText(toLine(text("{} · {} of {}", m_lesson->title, step + 1, m_lesson->cues.size())));
    m_text->setText(toQt(cue.text));
    m_back->setEnabled(step > 0);
    m_next->setEnabled(step + 1 < m_lesson->cues.size());
    Q_EMIT cued(cue);
}

} // namespace netwright
