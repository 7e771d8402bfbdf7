#pragma once

#include "core/files/source_file.h"

#include <expected>

/// The files of weights that a model names.
namespace netwright {

/// Whether a name from a model can only lead to a file under its folder, links aside.
bool staysInFolder(const std::string& location);

/// The file, or a sentence that says why it is not read.
std::expected<SourceFilePtr, std::string> openCompanion(const Path& model, const std::string& location);

/// Of the places where a reader looks in turn, those that it gets to.
std::vector<Path> upToFirstPresent(std::vector<Path> places);

/// Why a file that ends too soon does so: it may be a download that went wrong.
std::string explainShortFile(const SourceFile& file, const std::string& location);

} // namespace netwright
