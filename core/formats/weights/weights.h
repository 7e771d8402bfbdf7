#pragma once

#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// Files that hold tensors and no graph.
namespace netwright::weights_format {

Format safetensorsFormat();
Format ggufFormat();
Format checkpointFormat();
Format npzFormat();

struct Entry {
    std::string name;
    TensorPtr tensor;
    /// What the file has, if the tensor gives it in another type: "Q4_K".
    std::string storedAs;
};

struct Contents {
    std::vector<Entry> tensors;
    std::vector<Property> metadata;
};

enum class Kind { Safetensors, Gguf, Checkpoint, Npz };
const Dialect& dialectOf(Kind kind);
template <Kind Which>
const Dialect& dialect() {
    return dialectOf(Which);
}

Model modelOf(Contents contents, Kind kind);

Contents readSafetensors(const Blob& file);
/// What torch.save wrote, in either of its containers.
Contents readCheckpoint(const Blob& file, const std::stop_token& stop);

/// Refuses sizes that are negative, or too many to count.
TensorPtr tensorWith(ElementType element, std::vector<std::int64_t> sizes, Blob data);
/// PyTorch's view of a storage, with the offset and the strides in elements. Refuses one that reaches outside.
TensorPtr viewOf(const Blob& storage, ElementType element, const std::vector<std::int64_t>& sizes,
                 const std::vector<std::int64_t>& strides, std::int64_t offset);

} // namespace netwright::weights_format
