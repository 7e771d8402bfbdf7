#include "ui/tensors/feature_map_view.h"

#include "core/base/error.h"
#include "ui/text.h"
#include "ui/theme.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t mostSideBySide = 64;
constexpr std::int64_t cellsOfOne = 320;
constexpr std::int64_t cellsOfMany = 64;
constexpr int margin = 12;

struct Range {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;

    explicit Range(const TensorGrid::Sample& sample) {
        for (const double number : sample.numbers)
            if (std::isfinite(number)) {
                lowest = std::min(lowest, number);
                highest = std::max(highest, number);
            }
    }

    /// Halved, since the full range of doubles has no width that is one.
    double shareOf(double number) const {
        return highest > lowest && std::isfinite(number) ? (number / 2 - lowest / 2) / (highest / 2 - lowest / 2) : 0;
    }
};

template <class ColourAt>
QImage paintCells(const TensorGrid::Sample& sample, const ColourAt& colourAt) {
    QImage image(static_cast<int>(sample.columns), static_cast<int>(sample.rows), QImage::Format_RGB32);
    for (int at = 0; at < std::ssize(sample.numbers); ++at)
        image.setPixelColor(at % image.width(), at / image.width(), colourAt(at));
    return image;
}

QImage pictureOf(const TensorGrid::Sample& sample) {
    static const std::array ramp{QColor(0x231a5e), QColor(0x2f6f9f), QColor(0x4dbb7a), QColor(0xf8e13c)};
    const Range range(sample);
    return paintCells(sample, [&](int at) {
        const double place = range.shareOf(sample.numbers[at]) * (ramp.size() - 1);
        const auto below = std::min(static_cast<std::size_t>(place), ramp.size() - 2);
        return std::isfinite(sample.numbers[at])
                   ? blend(ramp.at(below), ramp.at(below + 1), place - static_cast<double>(below))
                   : QColor(0xff2440);
    });
}

QImage colourPictureOf(const FeatureMaps& maps) {
    const std::array samples{maps.sample(0, cellsOfOne), maps.sample(1, cellsOfOne), maps.sample(2, cellsOfOne)};
    const std::array ranges{Range(samples[0]), Range(samples[1]), Range(samples[2])};
    return paintCells(samples[0], [&](int at) {
        const auto level = [&](std::size_t colour) {
            return static_cast<int>(255 * ranges.at(colour).shareOf(samples.at(colour).numbers[at]));
        };
        return QColor(level(0), level(1), level(2));
    });
}

using Drawn = std::pair<std::vector<QImage>, std::string>;

Drawn draw(const FeatureMaps& maps, std::int64_t chosen, const std::stop_token& stop) {
    if (chosen < 0 && maps.isColour())
        return {{colourPictureOf(maps)}, "3 channels, as colours"};
    if (chosen >= 0 || maps.count() == 1) {
        const TensorGrid::Sample sample = maps.sample(std::max<std::int64_t>(chosen, 0), cellsOfOne);
        const Range range(sample);
        return {{pictureOf(sample)},
                maps.titleOf(std::max<std::int64_t>(chosen, 0)) +
                    (range.lowest > range.highest
                         ? ""
                         : text("  {} to {}", humanNumber(range.lowest), humanNumber(range.highest)))};
    }
    Drawn drawn{{},
                maps.count() > mostSideBySide ? text("{} of {} maps", mostSideBySide, grouped(maps.count()))
                                              : counted(maps.count(), "map")};
    for (std::int64_t map = 0; map < std::min(maps.count(), mostSideBySide); ++map) {
        stopIfAsked(stop);
        drawn.first.push_back(pictureOf(maps.sample(map, cellsOfMany)));
    }
    return drawn;
}

} // namespace

FeatureMapView::FeatureMapView(QWidget* parent) : QWidget(parent), m_caption(makeLabel({}, "muted")) {
    setAccessibleName("Feature maps");
    setMinimumHeight(90);
    m_slider->setAccessibleName("Feature map");
    m_caption->setObjectName("mapCaption");
    m_caption->setWordWrap(false);
    m_caption->setMinimumWidth(fontMetrics().horizontalAdvance("[0, 000, :, :]  -0.000 to 00.0"));
    auto* row = new QHBoxLayout;
    row->addWidget(m_caption);
    row->addWidget(m_slider, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(margin, 0, margin, 2);
    layout->addStretch();
    layout->addLayout(row);
    connect(m_slider, &QSlider::valueChanged, this, &FeatureMapView::refresh);
}

void FeatureMapView::setTensor(const TensorPtr& tensor) {
    m_maps = tensor && tensor->elementCount() > 0 ? std::optional<FeatureMaps>(tensor) : std::nullopt;
    // The map that was picked stays, so that one channel can be followed from layer to layer.
    if (const QSignalBlocker quiet(m_slider); m_maps)
        m_slider->setMaximum(m_maps->count() == 1 ? 0
                                                  : static_cast<int>(std::min<std::int64_t>(m_maps->count(), INT_MAX)));
    m_slider->setVisible(m_maps && m_maps->count() > 1);
    refresh();
}

void FeatureMapView::refresh() {
    const auto adopt = [this](const Drawn& drawn) {
        m_pictures = drawn.first;
        m_caption->setText(toQt(drawn.second));
        update();
    };
    m_job.cancel();
    if (!m_maps)
        return adopt({});
    m_job.start([maps = *m_maps,
                 chosen = m_slider->value() - 1](const std::stop_token& stop) { return draw(maps, chosen, stop); },
                adopt, [adopt](const QString& message) { adopt({{}, message.toStdString()}); });
}

QRectF FeatureMapView::placeOf(std::size_t picture) const {
    constexpr double gap = 2;
    const QRectF area(margin, 6, width() - 2 * margin + gap, m_caption->y() - 10 + gap);
    // A long thin map is stretched, so that it can be seen at all.
    const double aspect =
        std::clamp(static_cast<double>(m_pictures.front().width()) / m_pictures.front().height(), 0.25, 5.0);
    const auto count = static_cast<double>(m_pictures.size());
    double across = 1;
    double side = 0;
    for (std::size_t tried = 1; tried <= m_pictures.size(); ++tried) {
        const auto columns = static_cast<double>(tried);
        if (const double fits = std::min(area.width() / columns, area.height() / std::ceil(count / columns) * aspect);
            fits > side) {
            side = fits;
            across = columns;
        }
    }
    const auto at = static_cast<double>(picture);
    return {area.center().x() + (std::fmod(at, across) - across / 2) * side,
            area.bottom() + (std::floor(at / across) - std::ceil(count / across)) * side / aspect, side - gap,
            side / aspect - gap};
}

void FeatureMapView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::current().panel);
    for (const auto& [at, picture] : std::views::enumerate(m_pictures))
        painter.drawImage(placeOf(at).toRect(), picture);
}

void FeatureMapView::mousePressEvent(QMouseEvent* event) {
    for (std::size_t at = 0; at < m_pictures.size(); ++at)
        if (placeOf(at).contains(event->position()))
            return m_slider->setValue(m_slider->value() > 0 ? 0 : static_cast<int>(at) + 1);
}

} // namespace netwright
