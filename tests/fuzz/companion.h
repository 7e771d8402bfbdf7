#pragma once

#include <string_view>

/// In a fuzzer's input, what follows this is the file of weights beside the model.
constexpr std::string_view companionMark = "\n--companion--\n";
