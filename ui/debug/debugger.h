#pragma once

#include "core/debug/findings.h"
#include "core/debug/profile.h"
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
    /// These call back at once if the result is there, and not at all if it cannot be had.
    void withTrace(const Then& then);
    void withProfile(const Then& then);

    /// Null until there is one for this version.
    const TracePtr& trace() const { return m_trace; }
    const ProfilePtr& profile() const { return m_profile; }
    /// Of the trace.
    const NonFiniteReport& nonFinite() const { return m_nonFinite; }
    std::span<const ValueId> ends() const { return m_ends; }
    /// Why the last run could not start or finish, if no trace tells.
    const QString& refusal() const { return m_refusal; }

    const Feed& overrides() const { return m_overrides; }
    /// Each runs again.
    void overrideValue(ValueId value, const std::variant<InputSource, Datum>& data);
    void clearOverrides();

    const Breakpoints& breakpoints() const { return m_breakpoints; }
    void changeBreakpoints(const std::function<void(Breakpoints&)>& change);

    /// The results of another version go. A run that was quick is made again.
    void followVersion();

Q_SIGNALS:
    /// It has other results, or other settings.
    void runChanged();
    void inputsChanged();

private:
    /// `work` takes the runtime and the inputs, with the overrides among them.
    template <class Work, class Done>
    void start(const Work& work, const Done& done, bool asked = true);
    void startTrace(const Then& then, bool asked = true);
    void dropResults();
    void publish();

    Document& m_document;
    Job m_job;
    InputChoices m_inputs;
    RunOptions m_options;
    std::vector<ValueId> m_ends;
    Feed m_overrides;
    Breakpoints m_breakpoints;

    TracePtr m_trace;
    NonFiniteReport m_nonFinite;
    ProfilePtr m_profile;
    QString m_refusal;
    bool m_followsEdits = false;
};

} // namespace netwright
