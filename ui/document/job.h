#pragma once

#include <QObject>

#include <functional>
#include <stop_token>

namespace netwright {

/// Runs one piece of work at a time off the UI thread. Starting another, or destroying the job, cancels the one before
/// and drops its result, so the callbacks need not check whether they are still wanted.
class Job : public QObject {
    Q_OBJECT

public:
    using Failed = std::function<void(const QString&)>;

    /// Spare work waits for up to a second while something is being drawn, so that it does not slow that down.
    enum class Urgency { Drawing, Usual, Spare };

    explicit Job(Urgency urgency = Urgency::Usual) : m_urgency(urgency) {}
    ~Job() override { m_stop.request_stop(); }

    /// `work` takes a stop token and must own all that it reads. `done` gets its result, on the UI thread.
    template <class Work, class Done>
    void start(Work work, Done done, Failed failed) {
        run([work = std::move(work), done = std::move(done)](
                const std::stop_token& stop) -> Delivery { return [result = work(stop), done] { done(result); }; },
            std::move(failed));
    }

    /// For the work to call: has the UI thread do something, unless the run with this token is no longer wanted by
    /// then.
    static void post(const std::stop_token& stop, std::function<void()> action);

    /// For the work to call: a function that reports the share that is done.
    static std::function<void(double)> reporter(Job* job, const std::stop_token& stop);

    /// Keeps something large until the present event is over, and then frees it off the UI thread.
    static void releaseLater(std::shared_ptr<const void> large);

    void cancel();
    bool isRunning() const { return m_running; }

    /// For the end of the program, which must not pull the libraries from under a running job.
    static void waitForAll();

Q_SIGNALS:
    void runningChanged();
    /// The share that is done, from a job that can tell.
    void progressed(double share);

private:
    using Delivery = std::function<void()>;

    void run(std::function<Delivery(const std::stop_token&)> work, Failed failed);
    void setRunning(bool running);

    Urgency m_urgency;
    std::stop_source m_stop;
    bool m_running = false;
};

} // namespace netwright
