#pragma once

#include "core/analysis/schedule/schedule.h"
#include "core/teaching/lesson.h"
#include "ui/document/job.h"

namespace netwright {

class Document;

/// The execution order that is on show for the graph being looked at, and where the timeline stands in it.
class OrderState : public QObject {
    Q_OBJECT

public:
    explicit OrderState(Document& document);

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
    /// How the timeline is set. It stays while the timeline is closed, or shows another document.
    Playhead& playhead() { return m_playhead; }
    /// Sets the order, the timeline and the selection. An exercise goes on from `picks`.
    void takeCue(const Lesson::Cue& cue, const std::vector<NodeId>& picks = {});
    /// The same the other way round, with no text.
    Lesson::Cue captureCue() const;
    /// Where the timeline stands, if it is on show.
    const Moment& moment() const { return m_moment; }
    void setMoment(Moment moment, bool follow = false);
    const Schedule& schedule() const { return m_schedule; }
    const QString& orderRefusal() const { return m_orderRefusal; }
    bool isOrdering() const { return m_orderJob.isRunning(); }

Q_SIGNALS:
    /// Another order is asked for, and then its schedule is ready.
    void orderingChanged();
    void orderChanged();
    void momentChanged(bool follow);

private:
    void followGraph();
    void refreshOrder();

    Document& m_document;
    std::optional<ScheduleRequest> m_ordering;
    Schedule m_schedule;
    Playhead m_playhead;
    Moment m_moment;
    std::weak_ptr<const Version> m_followed;
    QString m_orderRefusal;
    Job m_orderJob;
};

} // namespace netwright
