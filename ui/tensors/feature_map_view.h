#pragma once

#include "core/analysis/tensors/feature_maps.h"
#include "ui/document/job.h"

#include <QImage>
#include <QLabel>
#include <QSlider>

namespace netwright {

/// A tensor's feature maps side by side, or the one that the slider or a click picks. Dark is low and yellow is high,
/// each map on its own scale; what is not finite is red.
class FeatureMapView : public QWidget {
    Q_OBJECT

public:
    explicit FeatureMapView(QWidget* parent = nullptr);
    /// It must be numeric and in plain form. Null empties the view.
    void setTensor(const TensorPtr& tensor);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void refresh();
    QRectF placeOf(std::size_t picture) const;

    std::optional<FeatureMaps> m_maps;
    std::vector<QImage> m_pictures;
    /// Its first place is for all maps.
    QSlider* m_slider = new QSlider(Qt::Horizontal);
    QLabel* m_caption;
    Job m_job;
};

} // namespace netwright
