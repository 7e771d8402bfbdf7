#pragma once

#include <random>
#include <string>

namespace netwright::test {

/// A valid model in ONNX's text syntax, of float[2] values, with weights, constants, dead nodes and If bodies that
/// capture outer values. Node N is called "nN" and its output "vN".
std::string randomModel(std::mt19937& random, int nodes);

} // namespace netwright::test
