#pragma once

#include "core/files/file_plan.h"
#include "ui/document/document.h"

namespace netwright {

/// One of the window's outputs.
struct Writing {
    /// The title of a message if it fails: "The script was not saved".
    QString failure;
    /// Called off the UI thread, so it must own all that it reads.
    std::function<std::vector<FilePlan>(const std::stop_token&)> plan;
    /// Gets the named files, each as it is once written, followed by a model's companions if `isModel`.
    std::function<void(const FileStamps&)> done;
    /// It is the document's own model, and not something made from that.
    bool isModel = false;
};

/// Plans and writes in the background. The document asks about an objection, and tells of a failure.
void startWriting(Document& document, Job& job, const Writing& writing, bool overrules = false);

/// For Writing::done: announces "Saved a.onnx and a.inputs.npz".
std::function<void(const FileStamps&)> announceSaved(Document& document);

} // namespace netwright
