#pragma once

#include "core/base/error.h"
#include "core/files/blob.h"
#include "core/files/file_stamp.h"

#include <span>

/// Every output is first planned as a set of files, and then written by writeFiles. docs/files.md gives its promises.
namespace netwright {

using Sink = std::function<void(std::string_view)>;
/// Hands over a file's bytes in blocks, the same each time. It owns all that it reads.
using Content = std::function<void(const Sink&)>;

Content contentFrom(std::string bytes);
Content contentFrom(std::vector<Blob> pieces);
Content contentOfFile(const SourceFilePtr& file);

struct PlannedFile {
    Path path;
    Content content;
    /// A sentence about what writing it would harm, if anything. The user must then agree first.
    std::string objection;
};

struct FilePlan {
    /// The file that the user asked for.
    PlannedFile named;
    /// Files that go with it, in its folder or under that. One that holds the right bytes already is left alone.
    std::vector<PlannedFile> companions;
    /// Files that served only the earlier named file. They are removed once that is gone.
    std::vector<Path> obsolete;
    /// Links to companions in a download cache, which readers follow only while the named file is a link there too.
    /// Each becomes a second name of the file that it leads to.
    std::vector<Path> cacheLinks;

    /// For a named file that says where its one companion lies: its content, given that place. The two can then be
    /// replaced with no links.
    std::function<Content(const Path& companion)> namedWithCompanionAt;

    /// Where the content came from. None of these is replaced, and no output can be read by more users than they can.
    FileStamps sources;
    /// Of a model that is saved over itself: its own files, which may be replaced and then keep their modes.
    FileStamps ownFiles;

    /// Looks at the named file once it is written, and before anything is replaced. It may refuse.
    std::function<void(const Path& written)> check;
};

FilePlan planFile(Path path, Content content, FileStamps sources = {});
/// The plan with further sources.
FilePlan madeFrom(const FileStamps& sources, FilePlan plan);

/// A refusal that the user may overrule.
class Objection : public Refusal {
public:
    using Refusal::Refusal;
};

struct WriteOptions {
    /// What the command has read besides the sources, which is not replaced either.
    FileStamps inputs;
    /// The user has seen the Objection, and wants to go on.
    bool overrules = false;
    std::stop_token stop;
};

/// Refuses before it touches anything if any of the plans cannot be carried out. The files of each plan then change all
/// at once, or not at all.
void writeFiles(std::vector<FilePlan> plans, const WriteOptions& options = {});
void writeFiles(FilePlan plan, const WriteOptions& options = {});

} // namespace netwright
