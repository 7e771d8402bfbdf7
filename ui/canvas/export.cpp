#include "ui/canvas/export.h"

#include "core/base/error.h"
#include "core/layout/scene_text.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <QGuiApplication>
#include <cmath>

namespace netwright {
namespace {

struct Picture {
    const Scene& scene;
    const Theme& theme;
    const Overlay& overlay;
    Rect area;
    const std::stop_token& stop;

    /// Paints `part` with its top left at the device's origin. `detail` is the zoom that decides what is shown.
    void paint(QPainter& painter, const Rect& part, double scale, double detail) const {
        stopIfAsked(stop);
        painter.save();
        painter.scale(scale, scale);
        painter.translate(-part.x, -part.y);
        painter.fillRect(toQt(part.grown(1 / scale)), theme.canvas);
        paintScene({painter, scene, overlay, theme, part, detail});
        painter.restore();
    }
};

/// High enough that no line is drawn as a hairline, whose width would then depend on the viewer.
constexpr double vectorDetail = 4;

void writeSvg(const Picture& picture, QIODevice& device) {
    QSvgGenerator generator;
    QBuffer drawing;
    generator.setOutputDevice(&drawing);
    generator.setTitle("Model graph");
    generator.setDescription("Drawn by Netwright");
    generator.setResolution(96);
    generator.setSize(toQt(picture.area).size().toSize());
    generator.setViewBox(QRectF(0, 0, picture.area.width, picture.area.height));
    QPainter painter(&generator);
    picture.paint(painter, picture.area, 1, vectorDetail);
    const QByteArray family = "font-family=\"" + QGuiApplication::font().family().toUtf8();
    painter.end();
    // A viewer that lacks the font would otherwise take one with serifs.
    device.write(drawing.buffer().replace(family + '"', family + ", sans-serif\""));
}

void writePng(const Picture& picture, QIODevice& device) {
    constexpr double mostPixels = 200e6;
    constexpr double longestSide = 999'000; // libpng's limit is a million.
    constexpr int tile = 8192;              // QPainter's is 32,767.
    const Rect& area = picture.area;
    const double sharp = area.width * area.height < 10e6 ? 2 : 1;
    const double scale = std::min(
        {sharp, std::sqrt(mostPixels / (area.width * area.height)), longestSide / std::max(area.width, area.height)});
    QImage image(static_cast<int>(std::ceil(area.width * scale)), static_cast<int>(std::ceil(area.height * scale)),
                 QImage::Format_RGB32);
    if (image.isNull())
        refuse("There is not enough memory for an image of this size. Export it as SVG or PDF.");
    for (int y = 0; y < image.height(); y += tile)
        for (int x = 0; x < image.width(); x += tile) {
            QImage window(image.scanLine(y) + qsizetype{4} * x, std::min(tile, image.width() - x),
                          std::min(tile, image.height() - y), image.bytesPerLine(), image.format());
            QPainter painter(&window);
            picture.paint(painter,
                          {area.x + x / scale, area.y + y / scale, window.width() / scale, window.height() / scale},
                          scale, scale);
        }
    if (!image.save(&device, "PNG"))
        refuse("The image could not be encoded as PNG.");
}

void writePdf(const Picture& picture, QIODevice& device) {
    constexpr double longestSide = 14'400; // In points: 200 inches, the most that PDF readers must show.
    const Rect& area = picture.area;
    // The shorter side fits on one page, and the longer is cut into as many as it takes.
    const double scale = std::min(0.75, longestSide / std::min(area.width, area.height));
    const int pages = static_cast<int>(std::ceil(std::max(area.width, area.height) * scale / longestSide));
    const bool isWide = area.width > area.height;
    Rect part{area.x, area.y, isWide ? area.width / pages : area.width, isWide ? area.height : area.height / pages};
    QPdfWriter writer(&device);
    writer.setCreator("Netwright");
    writer.setResolution(72);
    writer.setPageSize(QPageSize({std::ceil(part.width * scale), std::ceil(part.height * scale)}, QPageSize::Point, "",
                                 QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    for (int page = 0; page < pages; ++page) {
        if (page > 0)
            writer.newPage();
        picture.paint(painter, part, scale, vectorDetail);
        part.x += isWide ? part.width : 0;
        part.y += isWide ? 0 : part.height;
    }
}

} // namespace

ExportFormat exportFormatOf(const Path& path) {
    constexpr auto extensions = std::to_array<std::string_view>({".svg", ".png", ".pdf", ".dot", ".json"});
    const auto* found = std::ranges::find(extensions, lowercase(path.extension().string()));
    if (found == extensions.end())
        refuse("'{}' must end in .svg, .png, .pdf, .dot or .json or, for a web page, .html.", path.string());
    return static_cast<ExportFormat>(found - extensions.begin());
}

FilePlan planImage(const Model& model, const Scene& scene, const Rect& area, const Theme& theme, const Overlay& overlay,
                   const Path& target, const std::stop_token& stop) {
    const ExportFormat format = exportFormatOf(target);
    if (!isPainted(format))
        return planFile(target,
                        contentFrom(format == ExportFormat::Geometry ? sceneToJson(model, scene, overlay.boxAmounts)
                                                                     : sceneToDot(scene)),
                        model.origin->all());
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    const auto write = format == ExportFormat::Svg ? writeSvg : format == ExportFormat::Png ? writePng : writePdf;
    write({scene, theme, overlay, area.grown(pictureMargin), stop}, buffer);
    return planFile(target, contentFrom(buffer.data().toStdString()), model.origin->all());
}

QByteArray svgOf(const Scene& scene, const Theme& theme, const Overlay& overlay) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    writeSvg({scene, theme, overlay, scene.bounds().grown(pictureMargin), {}}, buffer);
    return buffer.data();
}

} // namespace netwright
