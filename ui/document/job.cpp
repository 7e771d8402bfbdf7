#include "ui/document/job.h"

#include "ui/text.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <mutex>

namespace netwright {
namespace {

/// Not Qt's global pool, which painting borrows and which has only a thread for each core: a short job must not queue
/// behind a long one.
QThreadPool& pool(Job::Urgency urgency) {
    static QThreadPool usual;
    static QThreadPool spare;
    [[maybe_unused]] static const bool isSetUp = [] {
        usual.setMaxThreadCount(32);
        spare.setThreadPriority(QThread::IdlePriority);
        return true;
    }();
    return urgency == Job::Urgency::Usual ? usual : spare;
}

/// Held while a function is handed to another thread, which takes it in turn before it reads any capture. Qt's own
/// locks give the same order, but the thread sanitizer cannot see them and would call every job a race.
std::mutex handover;

void awaitHandover() {
    const std::scoped_lock lock(handover);
}

} // namespace

void Job::run(std::function<Delivery(const std::stop_token&)> work, Failed failed) {
    m_stop.request_stop();
    m_stop = {};
    setRunning(true);
    const std::scoped_lock lock(handover);
    pool(m_urgency).start([this, work = std::move(work), failed = std::move(failed), stop = m_stop.get_token()] {
        awaitHandover();
        Delivery deliver;
        try {
            deliver = work(stop);
        } catch (const std::bad_alloc&) {
            deliver = [failed] { failed("There is not enough memory."); };
        } catch (const std::exception& error) {
            deliver = [failed, message = toQt(error.what())] { failed(message); };
        }
        post(stop, [this, deliver = std::move(deliver)] {
            setRunning(false);
            deliver();
        });
    });
}

void Job::post(const std::stop_token& stop, std::function<void()> action) {
    // The job may be gone by then. Its destructor asks to stop on the same thread that checks here.
    auto ifWanted = [stop, action = std::move(action)] {
        awaitHandover();
        if (!stop.stop_requested())
            action();
    };
    const std::scoped_lock lock(handover);
    QMetaObject::invokeMethod(QCoreApplication::instance(), std::move(ifWanted), Qt::QueuedConnection);
}

std::function<void(double)> Job::reporter(Job* job, const std::stop_token& stop) {
    return [job, stop](double share) { post(stop, [job, share] { Q_EMIT job->progressed(share); }); };
}

void Job::cancel() {
    m_stop.request_stop();
    setRunning(false);
}

void Job::setRunning(bool running) {
    if (std::exchange(m_running, running) != running)
        Q_EMIT runningChanged();
}

void Job::waitForAll() {
    for (const Urgency urgency : {Urgency::Usual, Urgency::Spare})
        pool(urgency).waitForDone();
    awaitHandover();
}

} // namespace netwright
