#include "ui/debug/images.h"

#include "core/base/limits.h"
#include "ui/text.h"

#include <QImageReader>

namespace netwright {
namespace {

QImage readImage(const Path& path) {
    QImageReader reader(fromPath(path));
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(true);
    if (const QSize size = reader.size(); std::int64_t{size.width()} * size.height() > limits::picturePixels)
        refuse("The image '{}' is {} by {}, and the limit is {} pixels.", path.string(), size.width(), size.height(),
               grouped(limits::picturePixels));
    QImage image = reader.read();
    if (image.isNull())
        refuse("The image '{}' cannot be read: {}.", path.string(), reader.errorString().toStdString());
    return image;
}

/// Qt scales with each colour multiplied by its alpha, which would blacken what is transparent. So the colours are
/// scaled without it.
std::vector<std::uint16_t> samplesOf(const QImage& image, QSize size, bool isDeep) {
    const auto scaled = [&](const QImage& from) {
        return from.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
            .convertToFormat(QImage::Format_RGBA64);
    };
    const QImage straight = image.convertToFormat(isDeep ? QImage::Format_RGBA64 : QImage::Format_ARGB32);
    const QImage colours = scaled(straight.convertToFormat(isDeep ? QImage::Format_RGBX64 : QImage::Format_RGB32));
    const QImage alphas = image.hasAlphaChannel() ? scaled(straight) : colours;
    const int step = isDeep ? 1 : 257;
    std::vector<std::uint16_t> samples;
    for (int y = 0; y < size.height(); ++y)
        for (int x = 0; x < size.width(); ++x) {
            const QRgba64 colour = reinterpret_cast<const QRgba64*>(colours.constScanLine(y))[x];
            const QRgba64 alpha = reinterpret_cast<const QRgba64*>(alphas.constScanLine(y))[x];
            for (const int sample : {colour.red(), colour.green(), colour.blue(), alpha.alpha()})
                samples.push_back(static_cast<std::uint16_t>((sample + step / 2) / step));
        }
    return samples;
}

Pixels decodeImage(const Path& path, std::int64_t width, std::int64_t height, PictureOptions::Fit fit) {
    QImage image = readImage(path);
    const bool isDeep = image.depth() > 32 || image.format() == QImage::Format_Grayscale16;
    const QSize wanted(static_cast<int>(width), static_cast<int>(height));
    const std::uint16_t white = isDeep ? UINT16_MAX : UINT8_MAX;
    if (fit == PictureOptions::Fit::Cover) {
        QRect middle({}, wanted.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
        middle.moveCenter(image.rect().center());
        image = image.copy(middle.intersected(image.rect()));
    }
    if (fit != PictureOptions::Fit::Letterbox || wanted.isEmpty())
        return {samplesOf(image, wanted, isDeep), static_cast<double>(white)};

    // The grey that YOLO's models are trained with.
    const auto grey = static_cast<std::uint16_t>(114 * (white / UINT8_MAX));
    const QSize inner = image.size().scaled(wanted, Qt::KeepAspectRatio).expandedTo({1, 1});
    const std::vector<std::uint16_t> picture = samplesOf(image, inner, isDeep);
    Pixels pixels{.white = static_cast<double>(white)};
    for (std::int64_t pixel = 0; pixel < width * height; ++pixel)
        pixels.samples.append_range(std::array{grey, grey, grey, white});
    const std::int64_t corner = (height - inner.height()) / 2 * width + (width - inner.width()) / 2;
    for (std::int64_t row = 0; row < inner.height(); ++row)
        std::copy_n(picture.begin() + 4 * row * inner.width(), 4 * inner.width(),
                    pixels.samples.begin() + 4 * (corner + row * width));
    return pixels;
}

bool isImage(const Path& path) {
    return std::filesystem::is_regular_file(path) && !QImageReader::imageFormat(fromPath(path)).isEmpty();
}

} // namespace

const ImageDecoder& qtImages() {
    static const ImageDecoder decoder{isImage, decodeImage};
    return decoder;
}

} // namespace netwright
