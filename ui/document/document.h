#pragma once

#include "core/formats/format.h"
#include "core/recipes/history.h"
#include "core/workers/run_worker.h"
#include "ui/document/cost_counter.h"
#include "ui/document/hand_work_keeper.h"
#include "ui/document/marks_keeper.h"
#include "ui/document/messenger.h"
#include "ui/document/order_state.h"
#include "ui/document/tally.h"
#include "ui/document/target_keeper.h"
#include "ui/document/view_state.h"

namespace netwright {

class Debugger;
class Verifier;

/// One open model: its file and history, and an object for each thing that follows from them. Each of those sends its
/// own signals, and no other code does.
class Document : public QObject {
    Q_OBJECT

public:
    /// `path` is empty for a model that has no file yet.
    Document(History history, QString path, QString name, QObject* parent = nullptr);

    const QString& path() const { return m_path; }
    const QString& name() const { return m_name; }
    bool isModified() const { return version() != m_saved; }
    /// Edits or hand work that closing it would lose.
    bool hasUnsavedWork() const {
        return isModified() || !m_handWork.describeUnsaved().isEmpty() || m_marks.hasHomeless();
    }
    /// The problems that the file on disk does not have.
    std::vector<Problem> unsavedProblems() const;
    /// The version that was last read from the file or written to it. Null if no version is what the file holds.
    const VersionPtr& savedVersion() const { return m_saved; }
    /// The model's files as they were then.
    const FileStamps& files() const { return m_files; }
    /// A Python program has this version, so that closing loses nothing of it.
    void noteKeptElsewhere(const VersionPtr& kept);
    /// For the saves to come.
    WeightStorage storage = WeightStorage::AsBefore;
    /// Calls back once the file is written. A failure is reported, and the edits stay.
    void save(const QString& path, const std::function<void()>& saved);
    Job& saveJob() { return m_saveJob; }
    /// For files that are made from the model.
    Job& exportJob() { return m_exportJob; }

    const History& history() const { return m_history; }
    const VersionPtr& version() const { return m_history.current(); }
    const Model& model() const { return version()->model; }
    void push(History::Entry entry);
    void push(const std::vector<History::Entry>& entries);
    /// Makes an edit in the background. A refusal is reported.
    void apply(const Step& step, const std::function<void()>& then = [] {});
    /// The same, but one that is refused or would add a problem opens as a form instead.
    void applyOrAsk(const Step& step);
    /// For edits, which may have to run the model and read samples.
    RunOptions optionsForEdits() const;
    /// It is cancelled when the version changes.
    Job& editJob() { return m_editJob; }
    void goTo(std::size_t position);

    ViewState& viewState() { return m_viewState; }
    const ViewState& viewState() const { return m_viewState; }
    OrderState& orderState() { return m_orderState; }
    const OrderState& orderState() const { return m_orderState; }
    CostCounter& costCounter() { return m_costCounter; }
    const CostCounter& costCounter() const { return m_costCounter; }
    Tally& tally() { return m_tally; }
    HandWorkKeeper& handWork() { return m_handWork; }
    const HandWorkKeeper& handWork() const { return m_handWork; }
    MarksKeeper& marks() { return m_marks; }
    const MarksKeeper& marks() const { return m_marks; }
    TargetKeeper& target() { return m_target; }
    const TargetKeeper& target() const { return m_target; }
    Messenger& messenger() { return m_messenger; }
    Debugger& debugger() const { return *m_debugger; }
    Verifier& verifier() const { return *m_verifier; }

    /// The document itself and all of those.
    std::vector<QObject*> parts();
    void disconnectFrom(const QObject* receiver);

Q_SIGNALS:
    void versionChanged();
    void fileChanged();

private:
    void adoptVersion();
    void attempt(const Step& step, bool mayAsk, const std::function<void()>& then);

    History m_history;
    QString m_path;
    QString m_name;
    VersionPtr m_saved;
    FileStamps m_files;
    Job m_saveJob;
    Job m_exportJob;
    Job m_editJob;

    Messenger m_messenger;
    HandWorkKeeper m_handWork{*this};
    MarksKeeper m_marks{*this};
    ViewState m_viewState{*this};
    OrderState m_orderState{*this};
    CostCounter m_costCounter{*this};
    Tally m_tally{*this};
    TargetKeeper m_target{*this};
    Debugger* m_debugger = nullptr;
    Verifier* m_verifier = nullptr;
};

} // namespace netwright
