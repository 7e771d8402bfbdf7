#pragma once

#include "tests/support/models.h"

/// Small files of the formats other than ONNX, from brief descriptions.
namespace netwright::test {

/// The same file name for the copy, so that it has the same kind of companions.
VersionPtr savedAndOpened(const VersionPtr& version, const char* name);
/// The first output, as "shape: numbers", for typed numbers as the first input.
std::string resultFor(const VersionPtr& version, const std::string& input);

/// A block of a Paddle program as text. Each line declares a variable or an operator:
///
///     x 1,3                                   a float32 tensor; "w 2,2 !" is a weight, and "i 1 INT64" has that type
///     scale X=x > Out=y | scale:f=2           types are i, l, b, f, s, I, L, F, and k for a block
///
/// The main block declares what is written and has no line of its own.
std::string paddleBlock(const std::string& lines, int index = 0);
/// With a feed for "x", and a fetch for "y".
std::string paddleProgram(const std::string& lines);
/// A record of a weights file, of float32.
std::string paddleRecord(const std::vector<int>& sizes, const std::vector<float>& numbers);

/// A program in the JSON of Paddle 3: w + x, set beside x.
std::string pirProgram();

/// A MegEngine file, in the container "MGBS", "MGBC" or "mgv2". Each line is an operator, and the last gives the
/// output:
///
///     Host2DeviceCopy x 1,2
///     ImmutableTensor 2 = 1,-1                also SharedDeviceTensor; "2 int = 1,-1" is int32
///     Elemwise 0 1 | Elemwise {"mode": 16}    its inputs by variable, then the table and fields of its parameters
std::string megEngineFile(const std::string& container, const std::string& lines);

/// A search space with a cell that has two results, a shared module, and each kind of choice.
std::string nniSearchSpace();

} // namespace netwright::test
