#pragma once

#include "core/debug/breakpoints.h"
#include "core/debug/chosen_place.h"
#include "core/debug/dump.h"
#include "core/debug/findings.h"
#include "core/debug/profile.h"
#include "core/debug/stream.h"
#include "core/runtime/input_source.h"
#include "core/workers/run_worker.h"
#include "ui/document/document.h"

namespace netwright {

/// A document's runs: what goes in, and what came out for the version that it is at.
class Debugger : public QObject {
    Q_OBJECT

public:
    using Then = std::function<void()>;

    explicit Debugger(Document& document);

    Job& job() { return m_job; }
    const InputChoices& inputs() const { return m_inputs; }
    const RunOptions& options() const { return m_options; }
    /// Drops the results.
    void configure(InputChoices inputs, RunOptions options);

    /// Runs afresh, up to `ends` if there are any, and shows the values.
    void run(std::vector<ValueId> ends = {});
    /// Runs if need be, then goes to the first NaN or Inf.
    void findNonFinite();
    /// Profiles afresh, and shows the times.
    void measure();
    /// Runs on the inputs that another runtime's values hold, if they hold any, and goes to the first divergence.
    void compareWith(const Path& dump);
    /// These call back at once if the result is there, and not at all if it cannot be had.
    void withTrace(const Then& then);
    void withProfile(const Then& then);

    /// Null until there is one for this version.
    const TracePtr& trace() const { return m_trace; }
    const ProfilePtr& profile() const { return m_profile; }
    /// Of the trace.
    const NonFiniteReport& nonFinite() const { return m_nonFinite; }
    /// Null unless the trace was made to be compared.
    const std::shared_ptr<const DumpComparison>& dump() const { return m_dump; }
    std::span<const ValueId> ends() const { return m_ends; }
    /// Why the last run could not start or finish, if no trace tells.
    const QString& refusal() const { return m_refusal; }

    const ChosenPlace& chosen() const { return m_chosen; }
    void choosePlace(const Place& place);
    /// Opens the place, and selects the node there.
    void goTo(NodeId node, const Place& place);

    /// Of several steps, the trace is of the first with a NaN or an Inf or else the last, until another is shown.
    std::int64_t step() const { return m_step; }
    void showStep(std::int64_t step);
    /// By step and value id, for the steps that have run.
    const std::vector<std::vector<Extent>>& extents() const { return m_extents; }

    const Feed& overrides() const { return m_overrides; }
    /// Each runs again. A value in a body or a function is overridden at the chosen place.
    void overrideValue(ValueId value, const std::variant<InputSource, Datum>& data);
    void clearOverrides();

    const Breakpoints& breakpoints() const { return m_breakpoints; }
    void changeBreakpoints(const std::function<void(Breakpoints&)>& change);

    /// The timeline shows one graph, and so cannot lead to such a stop.
    bool mayStopInside() const { return !m_breakpoints.empty() && m_document.model().allGraphs().size() > 1; }
    /// Goes to the next place at which one hits, and round again after the last.
    void goToNextHit();
    /// The hit that was last gone to.
    const std::optional<Breakpoints::Hit>& hit() const { return m_hit; }

    /// The results of another version go. A run that was quick is made again.
    void followVersion();

Q_SIGNALS:
    /// It has other results, or other settings.
    void runChanged();
    void inputsChanged();

private:
    struct Traced;

    /// `work` takes the runtime, the version and the plan of its inputs.
    template <class Work, class Done>
    void start(const Work& work, const Done& done, bool asked = true);
    void startTrace(const Then& then, bool asked = true);
    void adopt(const Traced& traced);
    void followSelectedCall();
    void dropResults();
    void publish();

    Document& m_document;
    Job m_job;
    InputChoices m_inputs;
    RunOptions m_options;
    std::vector<ValueId> m_ends;
    Feed m_overrides;
    std::map<ValueId, When> m_overriddenAt;
    Breakpoints m_breakpoints;
    std::optional<std::int64_t> m_wantedStep;

    TracePtr m_trace;
    NonFiniteReport m_nonFinite;
    ChosenPlace m_chosen;
    std::optional<Breakpoints::Hit> m_hit;
    std::int64_t m_step = 0;
    std::vector<std::vector<Extent>> m_extents;
    std::shared_ptr<const DumpComparison> m_dump;
    ProfilePtr m_profile;
    QString m_refusal;
    bool m_followsEdits = false;
};

} // namespace netwright
