#pragma once

#include "core/analysis/schedule/schedule.h"
#include "core/files/source_file.h"

namespace netwright {

/// A small graph with a few guided steps, from a JSON file.
struct Lesson {
    /// What one step says, and how it sets the timeline.
    struct Cue {
        std::string text;
        ScheduleRequest order;
        /// A frame, counted from the end if it is negative; or else the peak.
        int frame = 0;
        bool atPeak = false;
        std::string view;
        std::optional<OrderKind> compare;
        std::vector<NodeId> select;
    };

    std::string title;
    std::string summary;
    Model model;
    std::vector<Cue> cues;
};

/// Refuses a file that is not a lesson, or that names what its graph does not have.
Lesson readLesson(const Path& path);

} // namespace netwright
