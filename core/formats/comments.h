#pragma once

#include "core/files/file_plan.h"

namespace netwright {

/// For a model's file that replaces one written by hand. The comments at its head are carried over if `keepsHead` and
/// the new file is text that can hold them. Any others give an objection.
void guardComments(PlannedFile& file, bool keepsHead);

} // namespace netwright
