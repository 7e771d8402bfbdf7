#include "core/recipes/journal.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/edits/catalogue.h"
#include "core/formats/saving.h"
#include "core/graph/tensors.h"
#include "core/recipes/replay.h"

#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t mostBytesDigestedAtOnce = 500'000'000;

bool isQuickToCopy(const Model& model) {
    std::int64_t bytes = 0;
    for (const Tensor* tensor : allTensors(model))
        bytes += tensor->data.size();
    return bytes <= limits::journalCopyBytes;
}

FileStamps filesReadBy(const History::Entry& entry, const Model& before) {
    // Pasted nodes add to a model's sources too, and are kept as nodes.
    if (std::ranges::all_of(stepsOf(entry), [](Step step) { return pathsIn(step).empty(); }))
        return {};
    return {std::from_range, entry.version->model.origin->others | std::views::drop(before.origin->others.size())};
}

} // namespace

void Journal::copyFirstIfNeeded(const History& history, const std::stop_token& stop) {
    const auto made = history.entries().first(history.position() + 1);
    const Model& first = made.front().version->model;
    // A large model is recovered from its last save, with the history since.
    if (areCurrent(m_copy) || areCurrent(made.front().files) ||
        (std::ranges::any_of(made, areCurrent, &History::Entry::files) && !isQuickToCopy(first)))
        return;
    try {
        const FilePlan plan = planSaveUnderFreeName(first, m_folder, "first", {}, stop);
        writeFiles(plan, {.stop = stop});
        m_copy = stampModelAt(plan.named.path);
    } catch (const Refusal&) {
        // Its weights may be lost with the file, and then the edits can still be made on what replaced it.
        if (std::ranges::all_of(made, &FileStamps::empty, &History::Entry::files))
            throw;
    }
}

Path Journal::keep(const FileStamps& read, const Path& keptBefore, const std::stop_token& stop) const {
    std::uint64_t key = 0;
    std::int64_t bytes = 0;
    for (const FileStamp& file : read) {
        key = mixed(key, hashOf(text("{} {} {} {}", file.path.string(), file.size, file.modified,
                                     file.id.value_or(os::FileId{}).number)));
        bytes += file.size;
    }
    if (read.empty() || bytes > limits::journalCopyBytes)
        return {};
    Path kept = m_folder / text("read-{:016x}", key);
    try {
        for (const FileStamp& file : read) {
            const Path copy =
                keptCopyOf(keptBefore.empty() ? file.path : file.path.lexically_relative(entryOf(keptBefore)), kept);
            if (isTaken(copy))
                continue;
            // Once it is open, reading it refuses if it changes.
            const auto source = std::make_shared<const SourceFile>(file.path);
            if (!file.isCurrent())
                return {};
            std::error_code ignored;
            std::filesystem::create_directories(copy.parent_path(), ignored);
            writeFiles(planFile(copy, contentOfFile(source), {file}), {.stop = stop});
        }
    } catch (const Refusal&) {
        // The steps are worth more than the copies, and recovery checks what they give.
        return {};
    }
    return kept;
}

std::optional<std::string> Journal::digestOf(const VersionPtr& version, std::int64_t& bytesLeft,
                                             const std::stop_token& stop) try {
    if (const auto known = m_versionDigests.find(version); known != m_versionDigests.end())
        return known->second;
    std::optional<std::string> digest = m_digests.of(version->model, bytesLeft, stop);
    if (digest)
        m_versionDigests.emplace(version, *digest);
    return digest;
} catch (const Refusal&) {
    // Its weights have been rewritten on disk, and cannot be read again.
    return m_versionDigests[version] = "";
}

bool Journal::write(const History& history, const JournalLabel& label, const HandWork& handWork,
                    const std::stop_token& stop) {
    StoredHistory stored{
        .label = label, .position = history.position(), .handWork = addressed(handWork, history.current()->model)};
    const Model* before = &history.entries().front().version->model;
    std::int64_t bytesLeft = mostBytesDigestedAtOnce;
    bool isComplete = true;
    for (History::Entry entry : history.entries()) {
        const FileStamps read = filesReadBy(entry, *std::exchange(before, &entry.version->model));
        entry.keptFiles = keep(read, entry.keptFiles, stop);
        PastedFiles pasted = m_pasted;
        writeFiles(planPasted(journalFileIn(m_folder), stepsOf(entry), pasted, stop), {.stop = stop});
        m_pasted = std::move(pasted);
        const std::optional<std::string> digest = digestOf(entry.version, bytesLeft, stop);
        isComplete = isComplete && digest;
        stored.entries.push_back({std::move(entry), digest.value_or(""), read});
    }
    copyFirstIfNeeded(history, stop);
    stored.copy = m_copy;
    writeFiles(planFile(journalFileIn(m_folder), contentFrom(journalText(stored, m_folder, m_pasted))), {.stop = stop});
    return isComplete;
}

void Journal::clear() const {
    std::error_code ignored;
    std::filesystem::remove(journalFileIn(m_folder), ignored);
}

} // namespace netwright
