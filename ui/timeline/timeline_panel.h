#pragma once

#include "ui/panels/panel.h"
#include "ui/timeline/views/timeline_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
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
    /// Shows the text of a lesson above its own controls. The widget stays its caller's.
    void host(QWidget* lessonBar);

private:
    struct Recording {
        WalkthroughPtr walkthrough;
        /// These two are of an exercise, and the verdict also of a finished order of the user's own.
        std::string goal;
        std::string givens;
        std::optional<Verdict> verdict;
    };

    void attach() override;
    void catchUp() override;
    void rest() override;
    QLayout* buildControls();
    void record();
    /// Of the frames on show, which are the reel's if the tab has one.
    void goTo(int frame);
    /// Shows the recording as the document's playhead says.
    void present();
    void presentSentence();
    TimelineView& view() const;
    void setPlaying(bool playing);
    void advance();
    void pickSelected();
    void showValues();
    std::string reasonToStopAt(int frame) const;
    /// The first frame after this one at which playing stops, or else `last`.
    int nextStop(int last) const;

    Moment m_moment;
    Recording m_recording;
    QPointer<Document> m_marked;
    QPointer<QWidget> m_guest;
    QCheckBox* m_hints = new QCheckBox("Hints");
    QComboBox* m_order = new QComboBox;
    QComboBox* m_speed = new QComboBox;
    QPushButton* m_play = new QPushButton;
    QPushButton* m_continue = new QPushButton("Continue");
    QPushButton* m_exercise = new QPushButton;
    QCheckBox* m_follow = new QCheckBox("Follow");
    QSlider* m_slider = new QSlider(Qt::Horizontal);
    QLabel* m_counter;
    QLabel* m_sentence;
    QLabel* m_givens;
    QLabel* m_values;
    QTabWidget* m_views = new QTabWidget;
    QTimer m_ticker;
    QElapsedTimer m_clock;
    /// Frames that are due and not yet shown.
    double m_owed = 0;
    /// A continue waits for the order to be recorded.
    bool m_continuing = false;
    Job m_job;
};

} // namespace netwright
