#pragma once

#include "core/files/file_plan.h"
#include "core/graph/model.h"

namespace netwright {

class Neighbours;

/// One form that a format's files take.
struct FileKind {
    std::string title;
    /// As in a file dialog, with the usual one first: "*.onnx", "__model__".
    std::vector<std::string> patterns;
};

/// Where a model's weights are to lie, for a format that has the choice.
enum class WeightStorage { AsBefore, Inline, External };

struct SaveRequest {
    const Model& model;
    Path target;
    /// The target is the file that the model was read from.
    bool isOverItself = false;
    Neighbours& neighbours;
    std::stop_token stop;
    WeightStorage storage = WeightStorage::AsBefore;
};

/// How the models of one dialect are kept in files.
struct Format {
    std::string_view id;
    const Dialect& (*dialect)() = nullptr;
    /// The usual one first.
    std::vector<FileKind> kinds;

    /// From the first few kilobytes of a file.
    bool (*recognises)(std::string_view start) = nullptr;
    Model (*read)(const SourceFilePtr& file, const std::stop_token& stop) = nullptr;
    /// The other files that reading this one looks for, be they there or not. Null if there never are any.
    std::vector<Path> (*companionsOf)(const SourceFilePtr& file) = nullptr;
    /// Null if it is only read. What holds for every format is added by the planSave of saving.h.
    FilePlan (*planSave)(const SaveRequest& request) = nullptr;

    bool hasChoiceOfStorage = false;

    /// ".onnx".
    std::string usualExtension() const { return kinds.front().patterns.front().substr(1); }
};

/// Every format, in the order in which they are tried.
std::span<const Format> formats();
const Format& formatOf(const Model& model);
/// Null if no format recognises a file that starts like this.
const Format* formatOfContent(std::string_view start);

/// Runs a reader, and refuses with the file's name whatever goes wrong with its content.
Model readAs(std::string_view kind, const SourceFile& file, const std::function<Model()>& read);

/// What the formats recognise a file by.
std::string startOf(const SourceFile& file);

} // namespace netwright
