#pragma once

#include "core/analysis/diff/changes.h"
#include "core/analysis/query/cost.h"
#include "core/analysis/query/selection.h"
#include "core/analysis/schedule/schedule.h"
#include "core/analysis/schedule/walkthrough.h"
#include "core/layout/view_options.h"
#include "core/recipes/history.h"
#include "ui/document/hand_work_keeper.h"
#include "ui/document/job.h"

#include <QTimer>

namespace netwright {

class Debugger;

/// What the colours on the canvas stand for.
enum class Colouring {
    Kind,
    Role,
    MultiplyAccumulates,
    Parameters,
    ActivationBytes,
    Time,
    Magnitude,
    Zeros,
    NonFinite
};

/// One open model: its file and history, and which part of it is being looked at and is selected.
class Document : public QObject {
    Q_OBJECT

public:
    /// `path` is empty for a model that has no file yet.
    Document(History history, QString path, QString name, QObject* parent = nullptr);

    const QString& path() const { return m_path; }
    const QString& name() const { return m_name; }
    bool isModified() const { return version() != m_saved; }
    /// Edits or hand work that closing it would lose.
    bool hasUnsavedWork() const { return isModified() || !m_handWork.describeUnsaved().isEmpty(); }
    /// The problems that the file on disk does not have.
    std::vector<Problem> unsavedProblems() const;
    /// The version that was last read from the file or written to it. Null if no version is what the file holds.
    const VersionPtr& savedVersion() const { return m_saved; }
    /// The model's files as they were then.
    const FileStamps& files() const { return m_files; }
    /// Calls back once the file is written. A failure is announced by failed(), and the edits stay.
    void save(const QString& path, const std::function<void()>& saved);
    Job& saveJob() { return m_saveJob; }
    /// For files that are made from the model.
    Job& exportJob() { return m_exportJob; }
    HandWorkKeeper& handWork() { return m_handWork; }
    const HandWorkKeeper& handWork() const { return m_handWork; }

    const History& history() const { return m_history; }
    const VersionPtr& version() const { return m_history.current(); }
    const Model& model() const { return version()->model; }
    void push(History::Entry entry);
    void push(const std::vector<History::Entry>& entries);
    /// Makes an edit in the background. A refusal is announced by failed().
    void apply(const Step& step, const std::function<void()>& then = [] {});
    /// The same, but one that is refused or would add a problem opens as a form instead.
    void applyOrAsk(const Step& step);
    /// It is cancelled when the version changes.
    Job& editJob() { return m_editJob; }
    void goTo(std::size_t position);

    /// The graph on the canvas, and the way that led to it from the main graph.
    GraphId graph() const { return m_trail.back(); }
    std::span<const GraphId> trail() const { return m_trail; }
    void enter(GraphId graph);
    const ViewOptions& viewOptions() const { return m_viewOptions; }
    void changeView(const std::function<void(ViewOptions&)>& change);

    /// The graph that the selection lies in: the one on the canvas, or a body that is open in place there.
    GraphId scope() const;
    /// Of scope().
    const Topology& topology();

    const Selection& selection() const { return m_selection; }
    void select(Selection selection);
    /// Selects in any graph, and brings it into view.
    void reveal(GraphId graph, Selection selection);

    /// The order whose steps are shown, if any. Its schedule is empty while it is being made, or if it was refused.
    const std::optional<ScheduleRequest>& ordering() const { return m_ordering; }
    void setOrdering(std::optional<ScheduleRequest> ordering);
    /// These keep what is hidden.
    void chooseOrder(OrderKind kind);
    void chooseOwnOrder();
    /// Makes the order that is on show the model's. Returns false if it has a name, and so needs no listing.
    bool storeGivenOrder(const std::function<void()>& then = [] {});
    /// The order in which ONNX Runtime runs the main graph, once that is measured.
    void chooseMeasuredOrder();
    /// Where the timeline stands, if it is on show.
    const Moment& moment() const { return m_moment; }
    void setMoment(Moment moment, bool follow = false);
    const Schedule& schedule() const { return m_schedule; }
    const QString& orderRefusal() const { return m_orderRefusal; }
    bool isOrdering() const { return m_orderJob.isRunning(); }

    /// What the edit being set up would do.
    const Changes& preview() const { return m_preview; }
    void setPreview(Changes preview);

    /// The nodes that the search has found.
    std::span<const NodeId> found() const { return m_found; }
    void setFound(std::vector<NodeId> found);

    /// Null until they are counted for this version.
    std::shared_ptr<const Costs> costs() const;
    Colouring colouring() const { return m_colouring; }
    /// Runs the model if the colours need that.
    void colourBy(Colouring colouring);

    Debugger& debugger() const { return *m_debugger; }

Q_SIGNALS:
    /// The version, the graph being looked at or the way to draw it is another.
    void viewChanged();
    void versionChanged();
    void fileChanged();
    void selectionChanged();
    /// Sent before and after the selection changes by reveal().
    void aboutToReveal();
    void revealRequested();
    /// Another order is asked for, and then its schedule is ready.
    void orderingChanged();
    void orderChanged();
    void momentChanged(bool follow);
    void marksChanged();
    void costsChanged();
    /// The debugger has other results, or other settings.
    void runChanged();
    /// A run is over that the user is waiting to see.
    void valuesWanted();
    void timesWanted();
    void inputsWanted();
    void announced(const QString& news);
    void formWanted(const netwright::Step& preset);
    /// With what a run made of it, unless it is stored.
    void tensorWanted(netwright::ValueId value, const netwright::TensorPtr& computed = nullptr);
    /// A file would be harmed. `goOn` writes it all the same.
    void objected(const QString& objection, const std::function<void()>& goOn);
    void failed(const QString& title, const QString& message);

private:
    void adoptVersion();
    void refreshView();
    void refreshOrder();
    void attempt(const Step& step, bool mayAsk, const std::function<void()>& then);
    void refreshCosts();

    History m_history;
    QString m_path;
    QString m_name;
    VersionPtr m_saved;
    FileStamps m_files;
    Job m_saveJob;
    Job m_exportJob;
    Job m_editJob;
    HandWorkKeeper m_handWork{*this};

    std::vector<GraphId> m_trail;
    std::optional<Topology> m_topology;
    ViewOptions m_viewOptions;
    Selection m_selection;

    std::optional<ScheduleRequest> m_ordering;
    Schedule m_schedule;
    Moment m_moment;
    QString m_orderRefusal;
    Job m_orderJob;

    Changes m_preview;
    std::vector<NodeId> m_found;

    std::shared_ptr<const Costs> m_costs;
    Colouring m_colouring = Colouring::Kind;
    /// The drawing goes first.
    QTimer m_costDelay;
    Job m_costJob;

    Debugger* m_debugger = nullptr;
};

} // namespace netwright
