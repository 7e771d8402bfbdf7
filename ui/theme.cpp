#include "ui/theme.h"

#include "core/layout/colours.h"

#include <QApplication>
#include <QFile>
#include <QPalette>
#include <QStyleFactory>

namespace netwright {
namespace {

constexpr const char* darkProperty = "netwrightDark";

QPalette paletteFor(const Theme& theme) {
    QPalette palette(theme.window, theme.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.disabled);
    }
    for (const auto role : {QPalette::Base, QPalette::Button, QPalette::ToolTipBase})
        palette.setColor(role, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.window);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    palette.setColor(QPalette::Highlight, theme.accentSoft);
    palette.setColor(QPalette::Accent, theme.accent);
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

} // namespace

QColor Theme::colourOf(OperatorKind kind) const {
    const QColor colour(colours::ofOperators.at(std::to_underlying(kind)));
    return isDark && kind == OperatorKind::Arithmetic ? colour.lighter(112) : colour;
}

QColor Theme::colourOf(Contents contents) const {
    const QColor colour(colours::ofBlocks.at(std::to_underlying(contents)));
    return isDark ? colour.lighter(115) : colour;
}

QColor Theme::markColour(int index) {
    return colours::ofMarks.at(index);
}

const Theme& Theme::light() {
    static const Theme theme{.window = 0xf4f5f7,
                             .panel = 0xffffff,
                             .canvas = 0xfafafc,
                             .border = 0xdadde3,
                             .hover = 0xeceef2,
                             .text = 0x1c2230,
                             .muted = 0x646c7d,
                             .disabled = 0xa6acb8,
                             .accent = 0x2b6cee,
                             .accentSoft = 0xdfe9fd,
                             .wire = 0x8890a3,
                             .box = 0xffffff,
                             .boxBorder = 0xc3c8d4,
                             .port = 0xe9ecf2,
                             .group = 0x5b6785,
                             .entering = 0x0a8577,
                             .leaving = 0xc96400,
                             .tag = 0x7048c4,
                             .danger = 0xd22d3d,
                             .note = 0xfff0a8};
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme{.isDark = true,
                             .window = 0x1f2229,
                             .panel = 0x262a33,
                             .canvas = 0x17191f,
                             .border = 0x393e4a,
                             .hover = 0x313641,
                             .text = 0xe4e7ee,
                             .muted = 0x9aa2b3,
                             .disabled = 0x7f8798,
                             .accent = 0x5590ff,
                             .accentSoft = 0x2b3d63,
                             .wire = 0x737c91,
                             .box = 0x282c36,
                             .boxBorder = 0x474e5e,
                             .port = 0x313745,
                             .group = 0xa5b2d4,
                             .entering = 0x35c9b4,
                             .leaving = 0xf5a03d,
                             .tag = 0xb79bf5,
                             .danger = 0xff6672,
                             .note = 0x5f5420};
    return theme;
}

const Theme& Theme::current() {
    return qApp->property(darkProperty).toBool() ? dark() : light();
}

void Theme::apply() const {
    QFile file(":/themes/window.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : "";
    const std::initializer_list<std::pair<const char*, QColor>> colours{
        {"window", window},         {"panel", panel},       {"canvas", canvas},
        {"border", border},         {"hover", hover},       {"text", text},
        {"muted", muted},           {"disabled", disabled}, {"accent", accent},
        {"accentSoft", accentSoft}, {"entering", entering}, {"leaving", leaving},
        {"danger", danger}};
    for (const auto& [name, colour] : colours)
        sheet.replace(QString("$(%1)").arg(name), colour.name());
    if (!qApp->property(darkProperty).isValid())
        QApplication::setStyle(QStyleFactory::create("Fusion"));
    qApp->setProperty(darkProperty, isDark);
    QApplication::setPalette(paletteFor(*this));
    qApp->setStyleSheet(sheet);
}

} // namespace netwright
