#pragma once

#include <QSyntaxHighlighter>

namespace netwright {

/// Colours the Python that Netwright writes, in which no string spans lines.
class PythonHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

private:
    void highlightBlock(const QString& line) override;
};

} // namespace netwright
