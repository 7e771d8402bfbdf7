#pragma once

#include "core/recipes/history.h"

namespace netwright {

/// A parameter's name as a keyword argument, which cannot be one of Python's own words.
std::string pythonKeywordFor(const std::string& parameter);

/// A program that makes the edits up to the current version again, with the Python package. A model that has no file,
/// such as pasted nodes, is written into it. Refuses one that is too large for that.
std::string pythonScriptOf(const History& history, const std::stop_token& stop = {});

} // namespace netwright
