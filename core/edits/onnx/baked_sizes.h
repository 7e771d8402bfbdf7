#pragma once

#include "core/transform/transaction.h"

namespace netwright {

/// Gives an input of the main graph a shape of the same rank, and updates the Reshapes, Resizes and Expands that had
/// its old sizes baked in. Those that it cannot follow stay as they are.
void followNewShape(Transaction& transaction, ValueId input, const Shape& shape);

} // namespace netwright
