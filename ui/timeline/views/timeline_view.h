#pragma once

#include "ui/document/document.h"
#include "ui/timeline/charts/chart.h"
#include "ui/widgets/row_view.h"

#include <QLabel>
#include <QPointer>
#include <QPushButton>

namespace netwright {

/// A tab of the timeline.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    /// With no moment, it empties. The document is null only then.
    void present(const Moment& moment, Document* document);
    /// For a tab with frames of its own: those of this walkthrough. Until they are made it gives null, and sends
    /// changed() later.
    virtual ReelPtr reelFor(const WalkthroughPtr&, Document&) { return nullptr; }

Q_SIGNALS:
    /// A step of the order or, with a reel, a frame of that.
    void positionChosen(int position);
    void selected(const netwright::Selection& selection);
    /// It has another reel, or has changed the document's playhead.
    void changed();

protected:
    virtual void refresh() = 0;
    /// A widget that shows the chart at this view's moment, and reports clicks and drags in it.
    QWidget* addChart(Chart& chart, const QString& name);
    static QPushButton* makeLink(const QString& caption);

    Moment m_moment;
    QPointer<Document> m_document;

private:
    class ChartWidget;
};

/// A short list under a heading, whose rows select what they name.
class TitledList : public QWidget {
    Q_OBJECT

public:
    TitledList(const QString& name, TimelineView& owner);
    void fill(const QString& title, std::size_t count, std::function<std::pair<RowList::Row, Selection>(int)> rowAt);

private:
    QLabel* m_title;
    RowList m_rows;
    std::function<std::pair<RowList::Row, Selection>(int)> m_rowAt;
};

TimelineView* makeAlgorithmView();
TimelineView* makeMemoryView();
TimelineView* makeLifetimeView();
TimelineView* makeBufferView();
TimelineView* makeParallelView();
TimelineView* makeExecutionView();

} // namespace netwright
