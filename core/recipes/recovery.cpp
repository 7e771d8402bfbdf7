#include "core/recipes/recovery.h"

#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/recipes/content_digest.h"

#include <ranges>

namespace netwright {
namespace {

class Recoverer {
public:
    Recoverer(const Path& folder, const Runtime& runtime)
        : m_folder(entryOf(journalFileIn(folder)).parent_path()), m_runtime(runtime), m_stored(readJournal(folder)) {
        for (StoredHistory::Entry& entry : m_stored.entries) {
            takeInPasted(entry.edit.step);
            for (Step& step : entry.edit.further)
                takeInPasted(step);
        }
    }

    Recovery recover() {
        // The earliest file gives the most history. A later one may still give the right version where that fails.
        std::optional<Attempt> best;
        for (std::size_t start = 0; start <= m_stored.position && !(best && best->isExact); ++start)
            if (areCurrent(sourceOf(start)))
                best = replayFrom(start, true);
        for (std::size_t start = m_stored.position + 1; !best && start-- > 0;)
            if (!m_stored.entries[start].edit.files.empty())
                best = replayFrom(start, false);
        if (!best)
            refuse("The journal in '{}' is damaged: it names no model.", m_folder.string());
        ResolvedHandWork handWork = resolved(m_stored.handWork, best->replay.history.current()->model);
        if (!handWork.isWhole)
            best->caveats.emplace_back("Some nodes of your own order or of the device placement were not found.");
        return {m_stored.label, std::move(best->replay), std::move(handWork.work), std::move(best->caveats),
                best->isExact};
    }

private:
    struct Attempt {
        Replay replay;
        std::vector<std::string> caveats;
        bool isExact = false;
    };

    /// The history must not depend on the journal's folder, which goes when the model is saved.
    void takeInPasted(Step& step) const {
        const std::vector<std::string*> paths = step.edit.empty() ? std::vector<std::string*>() : pathsIn(step);
        if (step.edit == "paste" && !paths.empty() && entryOf(*paths.front()).parent_path() == m_folder &&
            isTaken(*paths.front()))
            step.arguments["model"] = std::make_shared<const Model>(openModel(*paths.front(), m_runtime.stop));
    }

    const FileStamps& sourceOf(std::size_t entry) const {
        return entry == 0 && areCurrent(m_stored.copy) ? m_stored.copy : m_stored.entries[entry].edit.files;
    }

    /// Where the journal has no digest, a file that the version was saved to does as well.
    std::string expectedDigestOf(const StoredHistory::Entry& entry) {
        if (!entry.digest.empty() || !areCurrent(entry.edit.files))
            return entry.digest;
        return m_digests.of(openModel(entry.edit.files.front().path, m_runtime.stop), m_runtime.stop);
    }

    /// The files that an entry reads and that may not be what they were, in quotes.
    static std::vector<std::string> doubtfulFilesOf(const StoredHistory::Entry& entry) {
        std::vector<std::string> files;
        if (!entry.read)
            for (Step& step : stepsOf(entry.edit))
                for (const std::string* path : pathsIn(step))
                    files.push_back("'" + entryOf(*path).string() + "'");
        else if (entry.edit.keptFiles.empty())
            for (const FileStamp& file : *entry.read)
                if (!file.isCurrent())
                    files.push_back("'" + file.path.string() + "'");
        return files;
    }

    /// With a start that has changed, no version can be what it was, so none is compared.
    Attempt replayFrom(std::size_t start, bool isStartCurrent) {
        const Path source = sourceOf(start).front().path;
        const History opened = openHistory(source, m_runtime.stop);
        const StoredHistory::Entry& first = m_stored.entries[start];
        std::string difference;
        if (!isStartCurrent)
            difference = text("'{}' has changed since, and the edits were made on what it holds now.", source.string());
        else if (!first.digest.empty() && m_digests.of(opened.current()->model, m_runtime.stop) != first.digest)
            difference = text("'{}' does not read back quite as the model that was edited.", source.string());

        std::vector<std::string> unchecked;
        const auto check = [&](std::size_t index, const Model& result) {
            const StoredHistory::Entry& entry = m_stored.entries[start + 1 + index];
            const std::vector<std::string> doubtful = doubtfulFilesOf(entry);
            const std::string expected = difference.empty() ? expectedDigestOf(entry) : "";
            if (expected.empty())
                unchecked.append_range(doubtful);
            else if (m_digests.of(result, m_runtime.stop) == expected)
                unchecked.clear();
            else if (!doubtful.empty())
                refuse("{} has changed since, and the journal has no copy of it.", listed(doubtful, 3));
            else
                difference = text("Edit {}, “{}”, gives another result than it did.", index + 1, entry.edit.title);
        };
        const std::vector<History::Entry> edits(std::from_range,
                                                m_stored.entries | std::views::drop(start + 1) |
                                                    std::views::transform(&StoredHistory::Entry::edit));
        const History history(start == 0 ? first.edit.title : "Opened", opened.current(),
                              isStartCurrent ? first.edit.files : opened.entries().front().files);
        Attempt attempt{replayOnto(history, edits, m_runtime, check)};
        attempt.replay.history.goTo(m_stored.position - start);
        attempt.isExact = difference.empty() && attempt.replay.shortfall.empty();
        if (!difference.empty())
            attempt.caveats.push_back(difference);
        if (!unchecked.empty())
            attempt.caveats.push_back(text("The edits read {}, which may have changed since.", listed(unchecked, 3)));
        if (start > 0)
            attempt.caveats.emplace_back(
                "The history starts at an earlier save, so what came before cannot be undone.");
        return attempt;
    }

    Path m_folder;
    const Runtime& m_runtime;
    StoredHistory m_stored;
    ContentDigests m_digests;
};

} // namespace

Recovery recoverJournal(const Path& folder, const Runtime& runtime) {
    return Recoverer(folder, runtime).recover();
}

} // namespace netwright
