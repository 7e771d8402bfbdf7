#pragma once

#include "core/edits/edit.h"

namespace netwright {

/// Its summary, and what it promises.
std::string summaryWithPromise(const Edit& edit);

/// The manual's page on every edit, as Markdown, made from the catalogue.
std::string referencePage();

} // namespace netwright
