#pragma once

#include "tests/support/models.h"

/// Web pages that the program writes, in headless Chromium.
namespace netwright::test {

bool hasBrowser();
/// What the program prints, or "Failed: " and its complaint.
QString netwrightSays(const QStringList& arguments);
/// The page as it is after a reader's clicks, which a script at its end makes.
QString afterClicks(const Folder& folder, const std::string& page, const std::string& script);
/// The pattern's first group.
QString captured(const QString& content, const QString& pattern);

} // namespace netwright::test
