#pragma once

#include "core/runtime/runtime.h"
#include "core/teaching/lesson.h"

namespace netwright {

struct HandoutRequest {
    /// An .html or a .pdf file.
    Path target;
    GraphId graph;
    /// For a PDF, which is otherwise a worksheet.
    bool showsSolutions = false;
};

/// A lesson with no text, whose handout has every frame of one view.
Lesson walkthroughLesson(std::string title, VersionPtr version, ScheduleRequest order, Playhead playhead);

/// One web page that needs no other file, or a PDF with a page for each step. The model is run only for a step that
/// shows an execution. Refuses more frames than can be handed out.
FilePlan planHandout(const Lesson& lesson, const HandoutRequest& request, const Runtime& runtime);

} // namespace netwright
