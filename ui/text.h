#pragma once

#include "core/files/source_file.h"

#include <QString>

/// Text between the core, which uses UTF-8, and Qt. Whatever comes from a file must stay plain text on screen.
namespace netwright {

inline QString toQt(std::string_view utf8) {
    return QString::fromUtf8(utf8);
}

/// For one line of a picture or a list: control characters, which XML cannot even hold, become spaces.
inline QString toLine(std::string_view utf8) {
    QString line = toQt(utf8);
    for (QChar& letter : line)
        if (letter.unicode() < ' ' || letter.unicode() >= 0xfffe)
            letter = u' ';
    return line;
}

/// Qt shows a tooltip as rich text if it looks like it, so this makes it rich text that says just what was given.
inline QString toToolTip(const QString& plain) {
    constexpr int longest = 1500;
    const QString space = plain.size() > 90 ? "pre-wrap" : "pre";
    return plain.isEmpty() ? plain
                           : "<p style='white-space:" + space + "'>" + plain.left(longest).toHtmlEscaped() + "</p>";
}

/// For a button, tab or menu entry, in which & would mark a shortcut.
inline QString toCaption(QString plain) {
    return plain.replace('&', "&&");
}

inline Path toPath(const QString& path) {
    return path.toStdU16String();
}

inline QString fromPath(const Path& path) {
    return toQt(path.string());
}

} // namespace netwright
