#include "core/files/file_plan.h"

#include "core/files/access.h"
#include "core/files/placing.h"
#include "core/files/staging.h"

#include <deque>
#include <set>

namespace netwright {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuseToWrite(const Path& path, std::error_code error) {
    refuse("'{}' cannot be written: {}.", path.string(),
           error == std::errc::no_such_file_or_directory ? "its folder does not exist" : error.message());
}

bool holdsAlready(const PlannedFile& planned, const std::stop_token& stop) {
    struct Differs : std::exception {};
    if (!os::statusOf(planned.path))
        return false;
    try {
        const SourceFile file(planned.path);
        std::int64_t offset = 0;
        planned.content([&](std::string_view block) {
            stopIfAsked(stop);
            if (std::ssize(block) > file.size() - offset || file.read(offset, std::ssize(block)) != block)
                throw Differs();
            offset += std::ssize(block);
        });
        return offset == file.size();
    } catch (const Differs&) {
        return false;
    } catch (const Refusal&) {
        // Writing it will say why.
        return false;
    }
}

/// The entries that must stay for what has been read to stay as it is.
class ProtectedFiles {
public:
    ProtectedFiles(const FilePlan& plan, const FileStamps& inputs) {
        for (const FileStamps* files : {&plan.sources, &inputs})
            for (const FileStamp& file : *files)
                m_entries.insert_range(entriesBehind(file.path));
        for (const FileStamp& file : plan.ownFiles)
            m_entries.erase(file.path);
    }

    bool includes(const Path& path) const { return isTaken(path) && m_entries.contains(entryOf(path)); }

private:
    std::set<Path> m_entries;
};

void checkTarget(const Path& path, const ProtectedFiles& read) {
    std::error_code ignored;
    const fs::file_status earlier = fs::status(path, ignored);
    if (fs::exists(earlier) && !fs::is_regular_file(earlier))
        refuse("'{}' cannot be written: it is a {}.", path.string(),
               fs::is_directory(earlier) ? "folder" : "pipe or a device");
    if (read.includes(path))
        refuse("'{}' is read to make this output, so it is not replaced. Choose another name.", path.string());
    if (isReadOnly(path))
        refuse("'{}' cannot be written: it is read-only.", path.string());
}

} // namespace

Content contentFrom(std::string bytes) {
    return [held = std::make_shared<const std::string>(std::move(bytes))](const Sink& sink) { sink(*held); };
}

Content contentFrom(std::vector<Blob> pieces) {
    return [held = std::make_shared<const std::vector<Blob>>(std::move(pieces))](const Sink& sink) {
        for (const Blob& piece : *held)
            piece.stream(sink);
    };
}

Content contentOfFile(const SourceFilePtr& file) {
    return contentFrom(std::vector{Blob(file, 0, file->size())});
}

FilePlan planFile(Path path, Content content, FileStamps sources) {
    return {.named = {std::move(path), std::move(content)}, .sources = std::move(sources)};
}

FilePlan madeFrom(const FileStamps& sources, FilePlan plan) {
    plan.sources.append_range(sources);
    return plan;
}

void writeFiles(std::vector<FilePlan> plans, const WriteOptions& options) {
    std::set<Path> targets;
    std::vector<std::string> objections;
    for (FilePlan& plan : plans) {
        std::erase_if(plan.companions, [&](const PlannedFile& file) { return holdsAlready(file, options.stop); });
        const ProtectedFiles read(plan, options.inputs);
        std::erase_if(plan.obsolete, [&](const Path& path) { return read.includes(path) || isReadOnly(path); });
        for (const PlannedFile* file : filesOf(plan)) {
            checkTarget(file->path, read);
            if (!targets.insert(entryOf(file->path)).second)
                refuse("Two outputs would both be written to '{}'.", file->path.string());
            if (!file->objection.empty())
                objections.push_back(file->objection);
        }
    }
    if (!objections.empty() && !options.overrules)
        throw Objection(objections.front() +
                        (objections.size() > 1 ? text(" So it is with {} more.", objections.size() - 1) : ""));

    std::deque<Staging> stagings;
    const FilePlan* current = nullptr;
    try {
        for (const FilePlan& plan : plans) {
            current = &plan;
            stagings.emplace_back(plan, options);
        }
        stopIfAsked(options.stop);
        const auto held = holdOffInterrupts();
        for (const Staging& staging : stagings) {
            current = &staging.plan();
            putInPlace(staging);
        }
    } catch (const fs::filesystem_error& error) {
        refuseToWrite(current->named.path, error.code());
    }
}

void writeFiles(FilePlan plan, const WriteOptions& options) {
    std::vector<FilePlan> plans;
    plans.push_back(std::move(plan));
    writeFiles(std::move(plans), options);
}

} // namespace netwright
