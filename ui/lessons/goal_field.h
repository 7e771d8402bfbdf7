#pragma once

#include "core/teaching/lesson.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>

namespace netwright {

/// Makes a step of a lesson an exercise, and sets its goal.
class GoalField : public QWidget {
    Q_OBJECT

public:
    GoalField();

    void present(const VersionPtr& version, const Lesson::Cue& cue);
    /// The step that was presented, with the goal as it is set now.
    const Lesson::Cue& cue() const { return m_cue; }

Q_SIGNALS:
    void edited();

private:
    enum Kind { NoExercise, AnyOrder, NamedOrder, Before, Peak, Makespan };

    void propose();
    void take();
    void showFields();

    VersionPtr m_version;
    Lesson::Cue m_cue;
    QComboBox* m_kind = new QComboBox;
    QComboBox* m_order = new QComboBox;
    QComboBox* m_first = new QComboBox;
    QComboBox* m_second = new QComboBox;
    QDoubleSpinBox* m_limit = new QDoubleSpinBox;
    QCheckBox* m_hints = new QCheckBox("Hints");
};

} // namespace netwright
