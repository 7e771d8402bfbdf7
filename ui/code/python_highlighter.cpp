#include "ui/code/python_highlighter.h"

#include "ui/theme.h"

#include <QRegularExpression>

#include <array>

namespace netwright {

void PythonHighlighter::highlightBlock(const QString& line) {
    static const QRegularExpression pieces(
        R"re(("(?:[^"\\]|\\.)*"|#.*)|\b(class|def|return|for|in|if|else|elif|not|and|or|is|break|continue|pass|import|from|as)\b)re"
        R"re(|\b(\d[\d.]*(?:e[+-]?\d+)?|True|False|None)\b|\b(self|torch|nn|F)\b)re");
    const Theme& theme = Theme::current();
    const std::array colours{theme.entering, theme.accent, theme.leaving, theme.muted};
    for (const QRegularExpressionMatch& match : pieces.globalMatch(line))
        setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()),
                  colours.at(match.lastCapturedIndex() - 1));
}

} // namespace netwright
