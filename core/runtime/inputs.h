#pragma once

#include "core/graph/formula.h"
#include "core/graph/model.h"
#include "core/runtime/data_files.h"

namespace netwright {

/// Where a run's inputs come from. It goes by names, so it serves every version of a model, and other models too.
struct InputPlan {
    NamedData given;
    /// Whether inputs that are not given are generated, or refused.
    bool generatesRest = true;
    /// Numbers for the open sizes of generated inputs, by the names that SampleInputs gives them.
    SizeValues sizes;
    std::uint64_t seed = 0;
};

/// Refuses data that is missing, extra or of the wrong shape or kind, and says what the model expects.
Feed makeFeed(const Model& model, const InputPlan& plan);

/// The given data by the input that it is for, cast to that input's type. Refuses as makeFeed does.
Feed bindGiven(const Model& model, NamedData given);

/// With the inputs that it lacks generated, if the plan allows that.
Feed completed(const Model& model, Feed feed, const InputPlan& plan);

/// Data in the type that a value has. Refuses another shape, and a cast that NumPy does not call "same_kind".
Datum fitted(const Datum& datum, const Type& type, const std::string& name);

/// The numbers that fed inputs give to their open sizes.
SizeValues sizesBoundBy(const Model& model, const Feed& feed);

/// The name under which a size of an input is set: its own, or "image[2]" if it has none. Empty for a number.
std::string sizeKeyOf(const Value& input, const Dim& dim, std::size_t axis);

/// The type of the tensors in a sequence, a map or an optional, or the type itself.
Type innermostOf(const Type& type);

} // namespace netwright
