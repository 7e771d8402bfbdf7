#include "ui/document/writing.h"

#include "core/formats/saving.h"
#include "ui/text.h"

#include <QPointer>

namespace netwright {
namespace {

struct Written {
    FileStamps files;
    /// If it has one, nothing was written.
    QString objection;
};

} // namespace

void startWriting(Document& document, Job& job, const Writing& writing, bool overrules) {
    FileStamps sources = writing.isModel ? FileStamps() : document.model().origin->all();
    FileStamps inputs = writing.isModel ? FileStamps() : document.files();
    job.start(
        [plan = writing.plan, isModel = writing.isModel, sources, inputs, overrules](const std::stop_token& stop) {
            std::vector<FilePlan> plans = plan(stop);
            for (FilePlan& each : plans)
                each.sources.append_range(sources);
            try {
                writeFiles(plans, {inputs, overrules, stop});
            } catch (const Objection& objection) {
                return Written{.objection = toQt(objection.what())};
            }
            Written written;
            for (const FilePlan& each : plans)
                written.files.append_range(isModel ? stampModelAt(each.named.path)
                                                   : FileStamps{FileStamp::of(each.named.path)});
            return written;
        },
        [owner = QPointer(&document), runner = QPointer(&job), writing](const Written& written) {
            if (!owner)
                return;
            if (written.objection.isEmpty())
                return writing.done(written.files);
            owner->messenger().raiseObjection(written.objection, [owner, runner, writing] {
                if (owner && runner)
                    startWriting(*owner, *runner, writing, true);
            });
        },
        [owner = QPointer(&document), writing](const QString& message) {
            const QString comfort = "\n\nThe earlier files are whole, and your edits are still here.";
            if (owner)
                owner->messenger().reportFailure(writing.failure, writing.isModel ? message + comfort : message);
        });
}

std::function<void(const FileStamps&)> announceSaved(Document& document) {
    return [&document](const FileStamps& files) {
        std::vector<std::string> names{files.back().path.string()};
        for (const FileStamp& file : std::span(files).first(files.size() - 1))
            names.push_back(file.path.filename().string());
        document.messenger().announce(toLine("Saved " + listed(names)));
    };
}

} // namespace netwright
