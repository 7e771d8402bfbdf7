#pragma once

#include "core/transform/step.h"

#include <random>
#include <string>

namespace netwright::test {

inline std::mt19937 seeded(unsigned seed) {
    return std::mt19937(seed);
}

/// A valid model in ONNX's text syntax, of float[2] values, with weights, constants, dead nodes and If bodies that
/// capture outer values. Node N is called "nN" and its output "vN".
std::string randomModel(std::mt19937& random, int nodes);

/// An edit of such a model, which may be refused or break it.
Step randomStep(std::mt19937& random, unsigned nodes);

} // namespace netwright::test
