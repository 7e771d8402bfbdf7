#pragma once

#include "core/graph/dialect.h"

namespace netwright {

/// What an operator does, in terms that all formats share. It is finer than OperatorKind, and is what idioms and the
/// blocks of a network are recognised by.
enum class Operation : std::uint8_t {
    Other,
    Convolution,
    TransposedConvolution,
    /// A matrix product. It is Linear if one of its factors is a weight.
    Product,
    Linear,
    /// Picking by index. It is an Embedding if it picks rows of a weight.
    Gather,
    Embedding,
    Recurrent,
    Attention,
    BatchNormalization,
    Normalization,
    Activation,
    Sigmoid,
    HardSigmoid,
    Tanh,
    Clip,
    Erf,
    Softmax,
    Pooling,
    GlobalPooling,
    Resize,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Root,
    Reciprocal,
    Mean,
    Sinusoid,
    Select,
    Triangle,
    TopK,
    NonMaxSuppression,
    Concat,
    Reshape,
    Transpose,
    Range,
    /// It gives the numbers of its input, at most in another type.
    PassOn,
    Quantize,
    Dequantize,
    /// It runs subgraphs or a function.
    Call,
};
constexpr std::size_t operationCount = static_cast<std::size_t>(Operation::Call) + 1;

/// From the operator's name alone, so never Call.
Operation operationOf(const Dialect& dialect, const Operator& op);

/// Whether it is one of the layers that hold a network's weights.
bool isLayer(Operation operation);
bool isActivation(Operation operation);

} // namespace netwright
