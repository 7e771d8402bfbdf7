#pragma once

#include "core/files/blob.h"

namespace netwright {

/// Inference reads only what is in memory, so small data is read at once. The rest stays on disk.
inline Blob inMemoryIfSmall(const Blob& data) {
    constexpr std::int64_t smallestOnDisk = 1024;
    return data.size() < smallestOnDisk ? Blob(data.read()) : data;
}

} // namespace netwright
