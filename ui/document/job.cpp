#include "ui/document/job.h"

#include "ui/text.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <condition_variable>
#include <mutex>

namespace netwright {
namespace {

/// Not Qt's global pool, which painting borrows and which has only a thread for each core: a short job must not queue
/// behind a long one. Drawings have their own, so that the same thread makes one after another, in memory that the last
/// has left it.
QThreadPool& poolFor(Job::Urgency urgency) {
    struct Pool : QThreadPool {
        Pool() { setMaxThreadCount(32); }
    };
    static Pool forDrawings;
    static Pool forOtherWork;
    return urgency == Job::Urgency::Drawing ? forDrawings : forOtherWork;
}

/// While one exists, spare work waits.
class RightOfWay {
public:
    RightOfWay() { change(1); }
    ~RightOfWay() { change(-1); }
    RightOfWay(const RightOfWay&) = delete;
    RightOfWay& operator=(const RightOfWay&) = delete;

    static void yield(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        changed.wait_for(lock, stop, std::chrono::seconds(1), [] { return holders == 0; });
    }

private:
    static void change(int by) {
        const std::scoped_lock lock(mutex);
        holders += by;
        changed.notify_all();
    }

    static inline std::mutex mutex;
    static inline std::condition_variable_any changed;
    static inline int holders = 0;
};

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
    const bool isSpare = m_urgency == Urgency::Spare;
    // The event that starts spare work may be about to start a drawing too.
    if (isSpare)
        post({}, [untilNextEvent = std::make_shared<RightOfWay>()] {});
    const auto drawing = m_urgency == Urgency::Drawing ? std::make_shared<RightOfWay>() : nullptr;
    const std::scoped_lock lock(handover);
    poolFor(m_urgency).start(
        [this, isSpare, drawing, work = std::move(work), failed = std::move(failed), stop = m_stop.get_token()] {
            awaitHandover();
            if (isSpare)
                RightOfWay::yield(stop);
            Delivery deliver;
            try {
                deliver = work(stop);
            } catch (const std::bad_alloc&) {
                deliver = [failed] { failed("There is not enough memory."); };
            } catch (const std::exception& error) {
                deliver = [failed, message = toQt(error.what())] { failed(message); };
            }
            post(stop, [this, drawing, deliver = std::move(deliver)] {
                setRunning(false);
                deliver();
                // Spare work waits until the drawing is on the screen, too.
                if (drawing)
                    QCoreApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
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

void Job::releaseLater(std::shared_ptr<const void> large) {
    post({}, [large = std::move(large)] mutable {
        const std::scoped_lock lock(handover);
        poolFor(Urgency::Usual).start([last = std::move(large)] { awaitHandover(); });
    });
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
    poolFor(Urgency::Drawing).waitForDone();
    poolFor(Urgency::Usual).waitForDone();
    awaitHandover();
}

} // namespace netwright
