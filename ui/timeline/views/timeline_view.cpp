#include "ui/timeline/views/timeline_view.h"

#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QMouseEvent>

namespace netwright {

class TimelineView::ChartWidget : public QWidget {
public:
    ChartWidget(Chart& chart, TimelineView& owner) : m_chart(chart), m_owner(owner) { setMinimumHeight(60); }

private:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        m_chart.moment = m_owner.m_moment;
        m_chart.paint(painter, rect(), Theme::current());
    }

    void mousePressEvent(QMouseEvent* event) override {
        m_chart.moment = m_owner.m_moment;
        if (!m_chart.moment)
            return;
        const Chart::Choice choice = m_chart.choose(event->position());
        // In an exercise, a selection would be taken for a pick.
        if (event->type() != QEvent::MouseMove && !choice.selection.empty() &&
            !m_chart.moment.walkthrough->request().unfinished)
            Q_EMIT m_owner.selected(choice.selection);
        Q_EMIT m_owner.positionChosen(choice.position);
    }

    void mouseMoveEvent(QMouseEvent* event) override { mousePressEvent(event); }

    Chart& m_chart;
    TimelineView& m_owner;
};

void TimelineView::present(const Moment& moment, Document* document) {
    m_moment = moment;
    m_document = document;
    refresh();
    update();
}

QWidget* TimelineView::addChart(Chart& chart, const QString& name) {
    auto* widget = new ChartWidget(chart, *this);
    widget->setAccessibleName(name);
    return widget;
}

QPushButton* TimelineView::makeLink(const QString& caption) {
    auto* button = new QPushButton(caption);
    button->setObjectName(caption);
    button->setProperty("role", "link");
    return button;
}

TitledList::TitledList(const QString& name, TimelineView& owner) : m_title(makeLabel({}, "heading")) {
    auto* view = new RowView;
    view->setModel(&m_rows);
    view->setAccessibleName(name);
    view->setMinimumHeight(20);
    m_title->setObjectName(name + " title");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    layout->addWidget(m_title);
    layout->addWidget(view, 1);
    connect(view, &RowView::chosen, this,
            [this, &owner](const QModelIndex& index) { Q_EMIT owner.selected(m_rowAt(index.row()).second); });
}

void TitledList::fill(const QString& title, std::size_t count,
                      std::function<std::pair<RowList::Row, Selection>(int)> rowAt) {
    m_title->setText(title);
    m_rowAt = std::move(rowAt);
    m_rows.setRows(count, [this](int row) { return m_rowAt(row).first; });
}

} // namespace netwright
