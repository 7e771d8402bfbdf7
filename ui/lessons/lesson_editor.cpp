#include "ui/lessons/lesson_editor.h"

#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QGridLayout>

namespace netwright {
namespace {

QString captionOfStep(std::size_t step, const Lesson::Cue& cue) {
    return toLine(text("{}. [{}] {}", step + 1,
                       cue.isExercise() ? "exercise" : timelineTabNames.at(std::to_underlying(cue.playhead.tab)),
                       cue.text))
        .left(120);
}

QPushButton* addButton(QBoxLayout* row, const QString& caption, const std::function<void()>& act) {
    auto* button = new QPushButton(caption);
    button->setObjectName(caption);
    button->setAutoDefault(false);
    row->addWidget(button);
    QObject::connect(button, &QPushButton::clicked, button, act);
    return button;
}

} // namespace

LessonEditor::LessonEditor(Document& document, Lesson start, QWidget* parent)
    : QFrame(parent), m_document(document), m_lesson(std::move(start)), m_remark(makeLabel({}, "danger")) {
    setObjectName("lesson");
    hide();
    m_title->setText(toQt(m_lesson.title));
    m_summary->setText(toQt(m_lesson.summary));
    m_title->setAccessibleName("Lesson title");
    m_summary->setAccessibleName("Lesson summary");
    m_steps->setAccessibleName("Lesson steps");
    m_steps->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_text->setAccessibleName("Step text");
    m_text->setPlaceholderText("What the student reads at this step");
    m_text->setTabChangesFocus(true);
    m_remark->setObjectName("goalRemark");
    m_title->setPlaceholderText("Title");
    m_summary->setPlaceholderText("Summary");
    m_steps->setToolTip("Set the timeline as the student should find it, and capture it");
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title, 1);
    heading->addWidget(m_summary, 1);
    m_needStep = {m_text, m_goal, addButton(heading, "Save", [this] { save(false); }),
                  addButton(heading, "Save As…", [this] { save(true); }), addButton(heading, "Save and Open", [this] {
                      save(false, [this] { Q_EMIT lessonWanted(fromPath(m_lesson.path)); });
                  })};
    addButton(heading, "Hide", [this] { Q_EMIT dismissed(); });
    for (QWidget* pane : std::initializer_list<QWidget*>{m_steps, m_text}) {
        pane->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        pane->setMinimumHeight(4 * fontMetrics().lineSpacing());
    }
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 0, 0, 10);
    grid->addLayout(heading, 0, 0, 1, 2);
    grid->addLayout(buildStepButtons(), 1, 0);
    grid->addWidget(m_steps, 2, 0, 2, 1);
    grid->addWidget(m_text, 1, 1, 2, 1);
    grid->addWidget(m_goal, 3, 1);
    grid->addWidget(m_remark, 4, 0, 1, 2);
    grid->setColumnStretch(1, 1);

    for (const QLineEdit* line : {m_title, m_summary})
        connect(line, &QLineEdit::textEdited, this, [this] { ++m_revision; });
    connect(m_steps, &QListWidget::currentRowChanged, this, &LessonEditor::presentStep);
    const auto change = [this](const std::function<void(Lesson::Cue&)>& how) {
        if (Lesson::Cue* cue = currentCue()) {
            how(*cue);
            ++m_revision;
            m_steps->currentItem()->setText(captionOfStep(m_steps->currentRow(), *cue));
        }
    };
    connect(m_text, &QPlainTextEdit::textChanged, this,
            [this, change] { change([this](Lesson::Cue& cue) { cue.text = m_text->toPlainText().toStdString(); }); });
    connect(m_goal, &GoalField::edited, this, [this, change] {
        change([this](Lesson::Cue& cue) { cue = {cue.text, m_goal->cue().order, m_goal->cue().playhead, cue.select}; });
        checkGoal();
    });
    connect(&document, &Document::versionChanged, this, [this] {
        m_revision += m_lesson.cues.empty() ? 0 : 1;
        if (const Lesson::Cue* cue = currentCue())
            m_goal->present(m_document.version(), *cue);
        checkGoal();
    });
    listSteps(-1);
}

QLayout* LessonEditor::buildStepButtons() {
    auto* row = new QHBoxLayout;
    addButton(row, "Capture a Step", [this] { capture(false); })->setProperty("role", "primary");
    QPushButton* again = addButton(row, "Recapture", [this] { capture(true); });
    again->setToolTip("Gives the chosen step the present view, and keeps its text");
    m_needStep.append_range(std::array<QWidget*, 4>{again, addButton(row, "↑", [this] { moveStep(-1); }),
                                                    addButton(row, "↓", [this] { moveStep(1); }),
                                                    addButton(row, "Delete", [this] {
                                                        const int step = m_steps->currentRow();
                                                        m_lesson.cues.erase(m_lesson.cues.begin() + step);
                                                        ++m_revision;
                                                        listSteps(std::min(step, m_steps->count() - 2));
                                                    })});
    return row;
}

Lesson::Cue* LessonEditor::currentCue() {
    return m_steps->currentRow() < 0 ? nullptr : &m_lesson.cues.at(m_steps->currentRow());
}

void LessonEditor::capture(bool replaces) {
    const bool isExecution = m_document.orderState().playhead().tab == TimelineTab::Execution;
    if (m_document.viewState().graph() != m_document.model().root && !isExecution)
        return showMessage(this, "The step was not captured",
                           "A lesson is about the main graph. Step out to that first.");
    Lesson::Cue cue = m_document.orderState().captureCue();
    const int step = replaces                    ? m_steps->currentRow()
                     : m_steps->currentRow() < 0 ? m_steps->count()
                                                 : m_steps->currentRow() + 1;
    if (replaces) {
        cue.text = m_lesson.cues.at(step).text;
        m_lesson.cues.erase(m_lesson.cues.begin() + step);
    }
    m_lesson.cues.insert(m_lesson.cues.begin() + step, std::move(cue));
    ++m_revision;
    listSteps(step);
    m_text->setFocus();
}

void LessonEditor::moveStep(int by) {
    const int from = m_steps->currentRow();
    if (from + by < 0 || from + by >= m_steps->count())
        return;
    std::swap(m_lesson.cues[from], m_lesson.cues[from + by]);
    ++m_revision;
    listSteps(from + by);
}

void LessonEditor::listSteps(int current) {
    const QSignalBlocker quiet(m_steps);
    m_steps->clear();
    for (std::size_t step = 0; step < m_lesson.cues.size(); ++step)
        m_steps->addItem(captionOfStep(step, m_lesson.cues[step]));
    m_steps->setCurrentRow(current);
    presentStep();
}

void LessonEditor::presentStep() {
    const Lesson::Cue* cue = currentCue();
    for (QWidget* widget : m_needStep)
        widget->setEnabled(cue || (widget->objectName().startsWith("Save") && !m_lesson.cues.empty()));
    const QSignalBlocker quiet(m_text);
    m_text->setPlainText(cue ? toQt(cue->text) : "");
    checkGoal();
    if (!cue)
        return;
    m_goal->present(m_document.version(), *cue);
    m_document.orderState().takeCue(*cue);
}

void LessonEditor::checkGoal() {
    m_goalJob.cancel();
    m_remark->hide();
    const Lesson::Cue* cue = currentCue();
    if (!cue || !cue->isExercise())
        return;
    const auto complain = [this](const QString& message) {
        m_remark->setText(message);
        m_remark->setVisible(!message.isEmpty());
    };
    m_goalJob.start(
        [whole = lesson(), step = *cue](const std::stop_token& stop) {
            const Exercise exercise = whole.exerciseOf(step, stop);
            return QString(!exercise.solve(stop)      ? "No order was found that meets this goal."
                           : exercise.isTrivial(stop) ? "Every valid order that was tried meets this goal."
                                                      : "");
        },
        complain, complain);
}

Lesson LessonEditor::lesson() const {
    Lesson made = m_lesson;
    made.title = m_title->text().trimmed().toStdString();
    made.summary = m_summary->text().trimmed().toStdString();
    made.version = m_document.version();
    made.inputs.clear();
    for (const auto& [name, source] : m_document.debugger().inputs().sources)
        made.inputs[name] = source.typed;
    return made;
}

void LessonEditor::save(bool asksForFile, const std::function<void()>& then) {
    if (!asksForFile && !m_lesson.path.empty())
        return write(fromPath(m_lesson.path), then);
    chooseTarget(window(), "Save the Lesson", "Lessons (*.json)", toFileStem(m_title->text()) + ".json",
                 [this, then](const QString& path) { write(path, then); });
}

void LessonEditor::write(const QString& path, const std::function<void()>& then) {
    const Model& model = m_document.model();
    const Path modelFile = m_document.isModified() || model.origin->own.empty() ? Path()
                           : m_document.path().isEmpty()                        ? model.origin->own.front().path
                                                                                : toPath(m_document.path());
    const auto plan = [whole = lesson(), target = toPath(path), modelFile](const std::stop_token&) {
        return std::vector{planLesson(whole, target, modelFile)};
    };
    const auto done = [this, path, then, revision = m_revision](const FileStamps& files) {
        m_lesson.path = toPath(path);
        m_savedRevision = revision;
        announceSaved(m_document)(files);
        then();
    };
    startWriting(m_document, m_document.exportJob(), {"The lesson was not saved", plan, done});
}

} // namespace netwright
