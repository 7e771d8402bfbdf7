#pragma once

#include "core/runtime/trace.h"
#include "ui/debug/values_page.h"
#include "ui/panels/panel.h"
#include "ui/tensors/charts.h"
#include "ui/tensors/feature_map_view.h"

#include "ui/debug/time_sliders.h"
#include <QComboBox>
#include <QTimer>

namespace netwright {

/// What the selection, or the timeline's step, held in the last run.
class ValuesPanel : public Panel {
    Q_OBJECT

public:
    ValuesPanel(QAction* run, QAction* inputs, QWidget* parent = nullptr);

protected:
    void changeEvent(QEvent* event) override;

private:
    void attach() override;
    void catchUp() override { refreshSoon(); }
    void followSelection();
    void followStep();
    void refreshSoon();
    void refresh();
    void compose();
    void present(std::optional<Datum> datum, const QString& remark = {});
    /// Of a sequence, the item that is picked.
    TensorPtr shownTensor() const;
    void chart();
    void exportData();

    Subject m_subject;
    /// What `m_datum` is, or is being fetched as.
    std::pair<TracePtr, ValueId> m_fetched;
    Place m_fetchedAt;
    std::optional<Datum> m_datum;
    std::optional<Summary> m_summary;

    TimeSlider* m_steps = new TimeSlider("Step");
    TimeSlider* m_places = new TimeSlider("Iteration");
    DetailsView* m_details = new DetailsView;
    QLabel* m_remark;
    QComboBox* m_item = new QComboBox;
    Histogram* m_histogram = new Histogram;
    FeatureMapView* m_maps = new FeatureMapView;
    QWidget* m_runButtons = new QWidget;
    QWidget* m_valueButtons = new QWidget;
    /// Playback moves on faster than a value can be drawn.
    QTimer m_delay;
    Job m_fetchJob;
    Job m_chartJob;
    Job m_exportJob;
};

} // namespace netwright
