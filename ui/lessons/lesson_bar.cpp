#include "ui/lessons/lesson_bar.h"

#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QInputDialog>

namespace netwright {

LessonBar::LessonBar(std::shared_ptr<const Lesson> lesson, Document& document, QWidget* parent)
    : QFrame(parent), m_lesson(std::move(lesson)), m_document(document), m_following(lessonAfter(m_lesson->path)),
      m_title(makeLabel({}, "title")), m_text(makeLabel()) {
    setObjectName("lesson");
    m_text->setObjectName("lessonText");
    m_text->setAlignment(Qt::AlignTop);
    m_back->setObjectName("lessonBack");
    m_next->setObjectName("lessonNext");
    m_next->setProperty("role", "primary");
    auto* top = new QHBoxLayout;
    top->addWidget(m_title, 1);
    if (std::ranges::any_of(m_lesson->cues, &Lesson::Cue::isExercise)) {
        auto* save = new QPushButton("Save Answers…");
        save->setObjectName("saveAnswers");
        top->addWidget(save);
        connect(save, &QPushButton::clicked, this, [this] { saveAnswers([] {}); });
    }
    top->addWidget(m_back);
    top->addWidget(m_next);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 10);
    layout->addLayout(top);
    layout->addWidget(m_text);
    connect(m_back, &QPushButton::clicked, this, [this] { turn(-1); });
    connect(m_next, &QPushButton::clicked, this, [this] {
        if (m_step + 1 < m_lesson->cues.size())
            return turn(1);
        Q_EMIT lessonWanted(fromPath(m_following));
    });
    connect(&document.orderState(), &OrderState::orderingChanged, this, &LessonBar::keepPicks);
    hide();
    goTo(0);
}

void LessonBar::turn(int steps) {
    if (const std::int64_t step = static_cast<std::int64_t>(m_step) + steps;
        step >= 0 && step < std::ssize(m_lesson->cues))
        goTo(step);
}

void LessonBar::goTo(std::size_t step) {
    const Lesson::Cue& cue = m_lesson->cues.at(m_step = step);
    const bool isLast = step + 1 == m_lesson->cues.size();
    m_title->setText(toLine(text("{} · {} of {}", m_lesson->title, step + 1, m_lesson->cues.size())));
    m_text->setText(toQt(cue.text));
    m_back->setEnabled(step > 0);
    m_next->setText(isLast && !m_following.empty() ? "Next Lesson" : "Next");
    m_next->setEnabled(!isLast || !m_following.empty());
    const std::vector<NodeId> picks = m_picks.contains(step) ? m_picks.at(step) : std::vector<NodeId>();
    m_document.orderState().takeCue(cue, picks);
}

void LessonBar::keepPicks() {
    const std::optional<ScheduleRequest>& ordering = m_document.orderState().ordering();
    // While it is hidden, the timeline may be the lesson editor's.
    if (isHidden() || !m_lesson->cues[m_step].isExercise() || !ordering || !ordering->unfinished || !ordering->given)
        return;
    if (ordering->given->empty())
        m_picks.erase(m_step);
    else
        m_picks[m_step] = *ordering->given;
}

void LessonBar::saveAnswers(const std::function<void()>& then) {
    const auto write = [this, then](const QString& path) {
        const auto plan = [lesson = m_lesson, student = m_student.toStdString(), picks = m_picks,
                           target = toPath(path)](const std::stop_token&) {
            return std::vector{planAnswers(*lesson, student, picks, target)};
        };
        const auto done = [this, then, picks = m_picks](const FileStamps& files) {
            m_savedPicks = picks;
            announceSaved(m_document)(files);
            then();
        };
        startWriting(m_document, m_document.exportJob(), {"The answers were not saved", plan, done});
    };
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Save Your Answers");
    dialog->setLabelText("Type your name as it is to stand in the list of marks.");
    dialog->setTextValue(m_student);
    connect(dialog, &QInputDialog::textValueSelected, this, [this, write](const QString& name) {
        m_student = name.trimmed();
        chooseTarget(this, "Save Your Answers", "Answers (*.json)", toFileStem(m_student + " answers") + ".json",
                     write);
    });
    dialog->open();
}

} // namespace netwright
