#pragma once

#include "tests/support/models.h"

namespace netwright::test {

/// Writes a network layer by layer, with no names that tell its structure.
class NetworkText {
public:
    struct Features {
        std::string name;
        int width = 0;
    };

    /// Any operator, such as "Relu" or "Concat<axis = 1>". The result is as wide as the first input.
    Features apply(const std::string& op, const std::vector<Features>& inputs);
    Features weight(const std::vector<int>& sizes);
    Features scalar(double number);
    Features integers(const std::string& items, int count);

    /// With padding, and a Relu unless it is `plain`.
    Features conv(const Features& x, int width, int kernel, int stride = 1, bool plain = false);
    Features depthwise(const Features& x, int stride = 1);
    Features concat(const std::vector<Features>& parts);
    Features upsample(const Features& x);
    Features linear(const Features& x, int width);

    /// `input` is such as "float[1,3,64,64] x".
    VersionPtr finish(const std::string& input, const std::vector<Features>& outputs) const;

private:
    std::string nextName() { return "v" + std::to_string(m_count++); }

    int m_count = 0;
    std::vector<std::string> m_weights;
    std::string m_nodes;
};

/// A backbone of residual blocks, a feature pyramid, and three heads whose results are gathered and decoded.
VersionPtr smallDetector();

} // namespace netwright::test
