#pragma once

#include "core/files/file_plan.h"
#include "core/graph/tensor.h"

/// NumPy's file format for one array.
namespace netwright {

/// Either byte order and either memory order. Refuses arrays of Python objects, which only running code could read.
TensorPtr readNpy(const Path& path);
TensorPtr parseNpy(std::string_view bytes);
/// The same, with data that needs no rearranging left where it is.
TensorPtr openNpy(const Blob& file);

/// Its plain form. Types that NumPy does not have become float32 or int8, which hold them exactly.
TensorPtr widenedForNumpy(const TensorPtr& tensor);

/// It is widened like that first.
Content npyContent(const TensorPtr& tensor);
/// The same in memory, with strings as Unicode unless one is not UTF-8.
std::string npyBytes(const TensorPtr& tensor);

} // namespace netwright
