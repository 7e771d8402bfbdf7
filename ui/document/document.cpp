#include "ui/document/document.h"

#include "core/edits/catalogue.h"
#include "core/formats/saving.h"
#include "core/recipes/action.h"
#include "core/runtime/sample_set.h"
#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/document/verifier.h"
#include "ui/document/writing.h"
#include "ui/text.h"

#include <QFileInfo>

namespace netwright {

Document::Document(History history, QString path, QString name, QObject* parent)
    : QObject(parent), m_history(std::move(history)), m_path(std::move(path)), m_name(std::move(name)),
      m_saved(m_path.isEmpty() ? m_history.entries().front().version : nullptr), m_debugger(new Debugger(*this)),
      m_verifier(new Verifier(*this)) {
    // A recovered history may have been saved several times, and its file may have been replaced since.
    for (const History::Entry& entry : m_history.entries())
        if (!entry.files.empty() && entry.files.front().path == entryOf(toPath(m_path)) && !areCurrent(m_files)) {
            m_saved = entry.version;
            m_files = entry.files;
        }
    m_marks.load();
}

std::vector<Problem> Document::unsavedProblems() const {
    return newProblems((m_saved ? m_saved : m_history.entries().front().version)->analysis.problems,
                       version()->analysis.problems);
}

void Document::noteKeptElsewhere(const VersionPtr& kept) {
    m_saved = kept;
    Q_EMIT fileChanged();
}

void Document::save(const QString& path, const std::function<void()>& saved) {
    const QFileInfo file(path);
    const Path target = toPath(file.absoluteFilePath());
    Model written = model();
    // Its own files are those that it was last saved to.
    if (!m_files.empty() && m_files.front().path == entryOf(target))
        written.origin = std::make_shared<const Origin>(m_files, written.origin->others);
    const auto plan = [written, target, chosen = storage](const std::stop_token& stop) {
        return std::vector{planSave(written, target, stop, chosen)};
    };
    const auto done = [this, file, saved, savedVersion = version()](const FileStamps& files) {
        m_saved = savedVersion;
        m_files = files;
        m_history.noteSaved(m_saved, m_files);
        m_path = file.absoluteFilePath();
        m_name = file.fileName();
        m_marks.followSave();
        Q_EMIT fileChanged();
        saved();
    };
    startWriting(*this, m_saveJob, {"The model was not saved", plan, done, true});
}

void Document::push(History::Entry entry) {
    m_history.push(std::move(entry));
    adoptVersion();
}

void Document::push(const std::vector<History::Entry>& entries) {
    for (const History::Entry& entry : entries)
        m_history.push(entry);
    adoptVersion();
}

void Document::goTo(std::size_t position) {
    if (position == m_history.position())
        return;
    m_history.goTo(position);
    adoptVersion();
}

void Document::adoptVersion() {
    m_editJob.cancel();
    m_viewState.dropWhatIsGone();
    m_debugger->followVersion();
    m_viewState.refresh();
    m_target.followVersion();
    Q_EMIT versionChanged();
    Q_EMIT fileChanged();
}

void Document::apply(const Step& step, const std::function<void()>& then) {
    attempt(step, false, then);
}

RunOptions Document::optionsForEdits() const {
    return {.budget = m_debugger->options().budget,
            .libraries = m_debugger->options().libraries,
            .samples = std::make_shared<const SampleReading>(qtImages(), m_debugger->inputs().picture)};
}

void Document::applyOrAsk(const Step& step) {
    attempt(step, true, [] {});
}

void Document::attempt(const Step& step, bool mayAsk, const std::function<void()>& then) {
    if (m_editJob.isRunning())
        return m_messenger.announce("Still working on the last action.");
    struct Result {
        VersionPtr version;
        Changes changes;
    };
    m_editJob.start(
        [before = version(), step](const std::stop_token& stop) {
            const RunWorker worker({}, stop);
            const VersionPtr after = perform(before, {{step}}, {stop, &worker.runtime()}).version;
            return Result{after, findChanges(*before, *after)};
        },
        [this, step, mayAsk, then](const Result& result) {
            const std::vector<Problem>& problems = result.changes.newProblems;
            if (mayAsk && !problems.empty())
                return m_messenger.openForm(step);
            push({titleOf(step), step, result.version});
            if (const std::vector<NodeId>& added = result.changes.added; !added.empty())
                m_viewState.reveal(m_viewState.graph(), {added});
            m_messenger.announce(toLine(problems.empty() ? joined(result.changes.sentences, " ")
                                                         : "This adds a problem. " + problems.front().message));
            then();
        },
        [this, step, mayAsk](const QString& message) {
            mayAsk ? m_messenger.openForm(step) : m_messenger.reportFailure("The edit was refused", message);
        });
}

std::vector<QObject*> Document::parts() {
    return {this,           &m_messenger, &m_handWork, &m_marks,   &m_viewState, &m_orderState,
            &m_costCounter, &m_tally,     &m_target,   m_debugger, m_verifier};
}

void Document::disconnectFrom(const QObject* receiver) {
    for (const QObject* part : parts())
        part->disconnect(receiver);
}

} // namespace netwright
