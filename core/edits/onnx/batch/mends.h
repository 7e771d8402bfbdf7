#pragma once

#include "core/edits/onnx/batch/flow.h"
#include "core/transform/transaction.h"

namespace netwright::batch {

/// The mended nodes work at any batch size, since they read it from a shape.
void applyMends(Transaction& transaction, std::span<const Mend> mends, std::int64_t oldSize);

} // namespace netwright::batch
