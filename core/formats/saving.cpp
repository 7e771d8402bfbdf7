#include "core/formats/saving.h"

#include "core/formats/comments.h"
#include "core/formats/neighbours.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/graph/dialect.h"
#include "core/graph/tensors.h"

#include <ranges>

namespace netwright {
namespace {

void checkReopens(const Dialect* dialect, const Path& target, const std::stop_token& stop, const Path& written) {
    try {
        if (const Dialect* found = openModel(written, stop).dialect; found != dialect)
            refuse("It would be taken for a {} model.", found->name());
    } catch (const Refusal& refusal) {
        refuse("'{}' was not written, as it would not open again. {}", target.string(),
               replaced(refusal.what(), written.string(), target.filename().string()));
    }
}

/// For the formats whose companions are found by the named file's name, and so cannot take another.
void guardFixedNames(const SaveRequest& request, FilePlan& plan) {
    std::set<Path> written;
    for (PlannedFile& companion : plan.companions) {
        companion.objection = request.neighbours.objectionTo(companion.path);
        written.insert(entryOf(companion.path));
    }
    const auto isUnread = [](const Tensor* tensor) { return !tensor->fault.empty(); };
    if (!request.isOverItself || std::ranges::any_of(allTensors(request.model), isUnread))
        return;
    for (const FileStamp& file : request.model.origin->own | std::views::drop(1))
        if (!written.contains(file.path) && request.neighbours.isOwned(file.path))
            plan.obsolete.push_back(file.path);
}

void guardNamedFile(const SaveRequest& request, PlannedFile& named) {
    // No model keeps its weights under such a name, so the usual save need not read its neighbours.
    if (request.isOverItself || lowercase(named.path.extension().string()) == ".onnx")
        return;
    if (const Path reader = request.neighbours.otherReaderOf(named.path); !reader.empty())
        named.objection = text("'{}' is where '{}' looks for its weights.", named.path.filename().string(),
                               reader.filename().string());
}

} // namespace

FilePlan planSave(const Model& model, const Path& target, const std::stop_token& stop, WeightStorage storage) {
    const Format& format = formatOf(model);
    if (!format.planSave)
        throw Refusal(whyReadOnly(*model.dialect));
    if (storage != WeightStorage::AsBefore && !format.hasChoiceOfStorage)
        refuse("{} files have only one place for their weights.", model.dialect->name());
    const FileStamps& own = model.origin->own;
    Neighbours neighbours(target, stop);
    const SaveRequest request{model,      target, !own.empty() && own.front().path == entryOf(target),
                              neighbours, stop,   storage};
    FilePlan plan = format.planSave(request);
    if (!plan.namedWithCompanionAt)
        guardFixedNames(request, plan);
    guardNamedFile(request, plan.named);
    guardComments(plan.named, request.isOverItself);
    for (PlannedFile& companion : plan.companions)
        if (!plan.namedWithCompanionAt)
            guardComments(companion, request.isOverItself);
    plan.sources = model.origin->all();
    plan.ownFiles = request.isOverItself ? own : FileStamps();
    plan.check = std::bind_front(checkReopens, model.dialect, target, stop);
    return plan;
}

// It is defined here, since the graph knows nothing of formats.
void Dialect::save(const Model& model, const Path& target, const std::stop_token& stop) const {
    writeFiles(planSave(model, target, stop), {.stop = stop});
}

FilePlan planSaveUnderFreeName(const Model& model, const Path& folder, const std::string& stem,
                               std::span<const FilePlan> planned, const std::stop_token& stop) {
    const auto isHarmless = [](const PlannedFile& file) { return !isTaken(file.path) && file.objection.empty(); };
    for (int number = 1;; ++number) {
        const Path path = folder / (stem + (number > 1 ? text("-{}", number) : "") + formatOf(model).usualExtension());
        if (isTaken(path) ||
            std::ranges::contains(planned, path, [](const FilePlan& other) { return other.named.path; }))
            continue;
        if (FilePlan plan = planSave(model, path, stop);
            isHarmless(plan.named) && std::ranges::all_of(plan.companions, isHarmless))
            return plan;
    }
}

void refuseStrayWeights(const SaveRequest& request, const Path& path) {
    if (isTaken(path) && !request.isOverItself &&
        !std::ranges::contains(request.model.origin->own, entryOf(path), &FileStamp::path))
        refuse("The model has no weights to save, and '{}' would be taken for them. Choose another name or folder.",
               path.filename().string());
}

FileStamps stampModelAt(const Path& path) {
    FileStamps files{FileStamp::of(entryOf(path))};
    for (const Path& companion : std::set(std::from_range, companionsOfModelAt(path)))
        if (FileStamp file = FileStamp::of(companion); file.size >= 0)
            files.push_back(std::move(file));
    return files;
}

} // namespace netwright
