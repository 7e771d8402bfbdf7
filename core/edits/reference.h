#pragma once

#include <string>

namespace netwright {

/// The manual's page on every edit, as Markdown, made from the catalogue.
std::string referencePage();

} // namespace netwright
