#pragma once

#include "core/files/file_plan.h"
#include "core/layout/scene.h"
#include "ui/canvas/overlay.h"
#include "ui/theme.h"

namespace netwright {

/// Around what is exported.
constexpr double pictureMargin = 24;

enum class ExportFormat { Svg, Png, Pdf, Dot, Geometry };

/// By the extension. Refuses any other.
ExportFormat exportFormatOf(const Path& path);

/// Whether the format is made with the painter, which needs fonts and so a QGuiApplication.
inline bool isPainted(ExportFormat format) {
    return format != ExportFormat::Dot && format != ExportFormat::Geometry;
}

/// Holds all of `area`, however large: a PNG is scaled down to fit in memory, and a PDF runs over several pages.
/// DOT and JSON always hold the whole scene.
FilePlan planImage(const Model& model, const Scene& scene, const Rect& area, const Theme& theme, const Overlay& overlay,
                   const Path& target, const std::stop_token& stop = {});

QByteArray svgOf(const Scene& scene, const Theme& theme, const Overlay& overlay);

} // namespace netwright
