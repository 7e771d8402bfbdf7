#pragma once

#include "core/analysis/schedule/moment.h"
#include "core/files/file_plan.h"
#include "core/teaching/goal.h"

#include <array>

namespace netwright {

/// The tabs of the timeline. The last two play frames of their own.
enum class TimelineTab { Algorithm, Memory, Lifetimes, Buffer, Parallel, Execution };
constexpr std::array timelineTabNames{"algorithm", "memory", "lifetimes", "buffer", "parallel", "execution"};

/// How the timeline is set, apart from its order.
struct Playhead {
    TimelineTab tab = TimelineTab::Algorithm;
    /// Of the order, and of a tab that has its own. A negative one counts from the end.
    int frame = 0;
    int reelFrame = 0;
    /// In place of the order's frame.
    bool atPeak = false;
    std::optional<OrderKind> compare;
    WorkerPlan workers;
    /// These two are for an exercise.
    std::optional<Goal> goal;
    bool allowsHints = true;

    bool playsReel() const { return tab >= TimelineTab::Parallel; }
};

/// A moment at the frames that a playhead names.
Moment cued(Moment moment, const Playhead& playhead);

/// A small graph with a few guided steps, from a JSON file.
struct Lesson {
    /// What one step says, and how it sets the timeline.
    struct Cue {
        std::string text;
        ScheduleRequest order;
        Playhead playhead;
        std::vector<NodeId> select;

        bool isExercise() const { return order.unfinished; }
    };

    std::string title;
    std::string summary;
    VersionPtr version;
    std::vector<Cue> cues;
    /// Numbers for a run, as they would be typed, by the input's name.
    std::map<std::string, std::string> inputs;
    /// Empty until it is saved.
    Path path;
    /// What is wrong in a file of release 0.1, which opens all the same.
    std::vector<std::string> doubts;

    Exercise exerciseOf(const Cue& cue, const std::stop_token& stop = {}) const;
};

constexpr int lessonVersion = 1;

/// By its content, and even if it is damaged.
bool isLessonFile(const Path& path);
/// A refusal names the step and the member that are at fault.
Lesson readLesson(const Path& path, const std::stop_token& stop = {});
/// The lesson that comes after this one in its folder, by name, or an empty path.
Path lessonAfter(const Path& path);

/// One file that holds the graph too or, if ONNX's text syntax cannot hold it, refers to `modelFile`. Refuses a lesson
/// that would not read back.
FilePlan planLesson(const Lesson& lesson, const Path& target, const Path& modelFile = {});

} // namespace netwright
