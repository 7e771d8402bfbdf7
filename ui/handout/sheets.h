#pragma once

#include "core/layout/scene.h"
#include "core/teaching/lesson.h"
#include "ui/timeline/charts/chart.h"

/// What the two kinds of handout are made from.
namespace netwright {

/// One step of the lesson, recorded.
struct Sheet {
    const Lesson::Cue& cue;
    Moment moment;
    std::optional<Exercise> exercise;
};

struct Sheets {
    const Lesson& lesson;
    Scene scene;
    std::vector<Sheet> all;

    bool isWalkthrough() const { return all.size() == 1 && all.front().cue.text.empty() && !all.front().exercise; }
};

/// The chart of a tab, at a moment of the order. Null for a tab that has none.
std::unique_ptr<Chart> chartOf(const Playhead& playhead, Moment moment);
/// The first of what the sort holds, a line for each.
QStringList heldLinesAt(const Moment& moment);
QString memoryLineAt(const Moment& moment);

QByteArray htmlOf(const Sheets& sheets);
QByteArray pdfOf(const Sheets& sheets, bool showsSolutions, const std::stop_token& stop);

} // namespace netwright
