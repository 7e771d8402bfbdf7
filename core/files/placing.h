#pragma once

#include "core/files/staging.h"

namespace netwright {

/// Gives staged files their names. Whenever it fails or is killed, a reader finds the earlier files or the new ones,
/// never some of each, and no earlier file lies in a hidden folder. Throws a filesystem_error if the earlier ones stay.
void putInPlace(const Staging& staging);

} // namespace netwright
