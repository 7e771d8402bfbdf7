#pragma once

#include "core/formats/lesson.h"
#include "ui/panels/panel.h"
#include "ui/timeline/timeline_views.h"

#include <QCheckBox>
#include <QElapsedTimer>
#include <QPushButton>
#include <QSlider>
#include <QTabWidget>
#include <QTimer>

namespace netwright {

/// Plays the document's order step by step, and lets the user try one of their own.
class TimelinePanel : public Panel {
    Q_OBJECT

public:
    explicit TimelinePanel(QWidget* parent = nullptr);

    void togglePlaying();
    void stepBy(int frames);
    /// Runs the model first, if it has not run.
    void continueToBreakpoint();
    void startExercise();
    void takeCue(const Lesson::Cue& cue);

private:
    void attach() override;
    void catchUp() override;
    void rest() override;
    QLayout* buildControls();
    void record();
    void adopt(const WalkthroughPtr& walkthrough, const WalkthroughPtr& best);
    void goTo(int frame);
    void setPlaying(bool playing);
    void advance();
    void pickSelected();
    void showValues();
    std::string reasonToStopAt(int frame) const;
    /// The first frame after this one at which playing stops, or else `last`.
    int nextStop(int last) const;

    Moment m_moment;
    /// The low-memory order, to judge a finished exercise by.
    WalkthroughPtr m_best;
    std::optional<Lesson::Cue> m_cue;
    QPointer<Document> m_marked;
    QComboBox* m_order = new QComboBox;
    QComboBox* m_speed = new QComboBox;
    QPushButton* m_play = new QPushButton;
    QPushButton* m_continue = new QPushButton("Continue");
    QPushButton* m_exercise = new QPushButton;
    QCheckBox* m_follow = new QCheckBox("Follow");
    QSlider* m_slider = new QSlider(Qt::Horizontal);
    QLabel* m_counter;
    QLabel* m_sentence;
    QLabel* m_values;
    QTabWidget* m_views = new QTabWidget;
    MemoryView* m_memory = new MemoryView;
    QTimer m_ticker;
    QElapsedTimer m_clock;
    /// Frames that are due and not yet shown.
    double m_owed = 0;
    /// A continue waits for the order to be recorded.
    bool m_continuing = false;
    Job m_job;
};

} // namespace netwright
