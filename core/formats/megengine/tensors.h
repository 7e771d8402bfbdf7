#pragma once

#include "core/formats/json_file.h"
#include "core/graph/elements.h"

/// MegEngine's element types and tensors. A quantised tensor has the type of what it stores.
namespace netwright::megengine_format {

/// From a decoded DType. Unknown for an absent one, and for elements of less than a byte.
ElementType elementOf(const Json& dtype);
/// From a Tensor or a Variable.
Type typeIn(const Json& described);

/// The attributes of TypeCvt: "dtype" by name and, if it is quantised, "scale" and "zero_point".
std::vector<Attribute> attributesOfDType(const Json& dtype);
Json dtypeFor(const Node& node);

/// Makes a Tensor say this type and shape. `name` is for the refusal of what MegEngine does not have.
void describeIn(Json& described, const Type& type, const std::string& name);

} // namespace netwright::megengine_format
