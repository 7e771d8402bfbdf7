#pragma once

#include "core/files/source_file.h"

#include <paddle_program.pb.h>

/// ProgramDesc as a file.
namespace netwright::paddle_format {

Program readProgram(const SourceFile& file);
/// Text or binary, by the extension.
std::string bytesFor(Program program, const Path& target);

} // namespace netwright::paddle_format
