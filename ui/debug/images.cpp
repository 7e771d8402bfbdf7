#include "ui/debug/images.h"

#include "core/base/limits.h"
#include "ui/text.h"

#include <QImageReader>

namespace netwright {
namespace {

std::string decodeImage(const Path& path, std::int64_t width, std::int64_t height) {
    QImageReader reader(fromPath(path));
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(true);
    if (const QSize size = reader.size(); std::int64_t{size.width()} * size.height() > limits::picturePixels)
        refuse("The picture '{}' is {} by {}, and the limit is {} pixels.", path.string(), size.width(), size.height(),
               grouped(limits::picturePixels));
    const QImage image = reader.read();
    if (image.isNull())
        refuse("The picture '{}' cannot be read: {}.", path.string(), reader.errorString().toStdString());
    const QSize wanted(static_cast<int>(width), static_cast<int>(height));
    QRect middle({}, wanted.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    middle.moveCenter(image.rect().center());
    const QImage fitted = image.copy(middle.intersected(image.rect()))
                              .scaled(wanted, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                              .convertToFormat(QImage::Format_RGBA8888);
    return {reinterpret_cast<const char*>(fitted.constBits()), static_cast<std::size_t>(fitted.sizeInBytes())};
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
