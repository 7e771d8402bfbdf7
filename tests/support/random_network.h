#pragma once

#include "core/transform/step.h"

#include <random>

namespace netwright::test {

/// A convolutional network in ONNX's text syntax that runs. It has an old or a new opset, a fixed or a dynamic batch,
/// and layers that include Reshapes, Ifs, Loops and calls. Layer N ends in node "nN", whose output is "vN".
std::string randomNetwork(std::mt19937& random, int layers);

/// An edit of such a network that promises to keep its values, and one that may change them or break it.
Step randomHarmlessStep(std::mt19937& random, int layers);
Step randomRiskyStep(std::mt19937& random, int layers);

} // namespace netwright::test
