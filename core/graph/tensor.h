#pragma once

#include "core/files/blob.h"
#include "core/graph/record.h"
#include "core/graph/type.h"

#include <span>

namespace netwright {

struct Tensor;
using TensorPtr = std::shared_ptr<const Tensor>;

/// A weight or a constant. Its type and shape are known without reading its data.
struct Tensor {
    enum class Encoding {
        /// Little-endian elements, end to end.
        Packed,
        /// A base-128 number for each element, or for each byte of elements smaller than one.
        Varints,
    };

    /// Data that a model keeps in a file of its own.
    struct External {
        /// The model file that refers to it, and the reference as written there.
        Path model;
        std::string location;
    };

    ElementType element = ElementType::Unknown;
    std::vector<std::int64_t> sizes;

    Blob data;
    Encoding encoding = Encoding::Packed;
    std::vector<std::string> strings;
    /// The format's own code for the field that held the data, so that it is written back to the same one.
    int sourceField = 0;
    std::optional<External> external;
    /// Why the data cannot be read, if it cannot.
    std::string fault;

    /// A sparse tensor has these two in place of data.
    TensorPtr sparseValues;
    TensorPtr sparseIndices;

    Record record;
    /// Of data that is decoded as it is read, what it takes in its file. Else 0.
    std::int64_t bytesInFile = 0;

    bool isSparse() const { return sparseValues != nullptr; }
    Type type() const { return Type::tensor(element, sizes); }
    std::int64_t elementCount() const;
    /// The bytes that its data takes, or would take if it were there.
    std::int64_t storedBytes() const;

    /// The elements in the packed encoding. Reads the disk.
    std::string packed() const;
    /// The elements as numbers, or nothing if there are more than `most` or they have no such reading.
    std::optional<std::vector<double>> numbers(std::int64_t most) const;
};

/// A tensor of the given element type from numbers. Refuses what packNumbers does.
TensorPtr makeTensor(ElementType element, std::vector<std::int64_t> sizes, std::span<const double> numbers);
TensorPtr makeTensor(std::vector<std::int64_t> sizes, std::span<const std::int64_t> integers);

/// The values of a tiny tensor ("= 0.5", "[1, -1]"), else its shape.
std::string summarize(const Tensor& tensor);

} // namespace netwright
