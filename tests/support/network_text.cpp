#include "tests/support/network_text.h"

namespace netwright::test {

using Features = NetworkText::Features;

Features NetworkText::apply(const std::string& op, const std::vector<Features>& inputs) {
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const Features& input : inputs)
        names.push_back(input.name);
    Features result{nextName(), inputs.front().width};
    m_nodes += text("[n{0}] {0} = {1}({2})\n", result.name, op, joined(names, ", "));
    return result;
}

Features NetworkText::weight(const std::vector<int>& sizes) {
    Features result{nextName()};
    m_weights.push_back(someWeight(result.name, sizes));
    return result;
}

Features NetworkText::scalar(double number) {
    Features result{nextName()};
    m_weights.push_back(text("float {} = {{{:.8f}}}", result.name, number));
    return result;
}

Features NetworkText::integers(const std::string& items, int count) {
    Features result{nextName()};
    m_weights.push_back(text("int64[{}] {} = {{{}}}", count, result.name, items));
    return result;
}

Features NetworkText::conv(const Features& x, int width, int kernel, int stride, bool plain) {
    Features result = apply(text("Conv<strides = [{0}, {0}], pads = [{1}, {1}, {1}, {1}]>", stride, kernel / 2),
                            {x, weight({width, x.width, kernel, kernel})});
    result.width = width;
    return plain ? result : apply("Relu", {result});
}

Features NetworkText::depthwise(const Features& x, int stride) {
    const std::string op = text("Conv<group = {1}, strides = [{0}, {0}], pads = [1, 1, 1, 1]>", stride, x.width);
    return apply("Relu", {apply(op, {x, weight({x.width, 1, 3, 3})})});
}

Features NetworkText::concat(const std::vector<Features>& parts) {
    Features result = apply("Concat<axis = 1>", parts);
    result.width = 0;
    for (const Features& part : parts)
        result.width += part.width;
    return result;
}

Features NetworkText::upsample(const Features& x) {
    const Features scales{nextName()};
    m_weights.push_back(text("float[4] {} = {{1, 1, 2, 2}}", scales.name));
    return apply("Resize", {x, {""}, scales});
}

Features NetworkText::linear(const Features& x, int width) {
    Features result = apply("Add", {apply("MatMul", {x, weight({x.width, width})}), weight({width})});
    result.width = width;
    return result;
}

VersionPtr NetworkText::finish(const std::string& input, const std::vector<Features>& outputs) const {
    std::vector<std::string> ports;
    ports.reserve(outputs.size());
    for (const Features& output : outputs)
        ports.push_back("float[] " + output.name);
    return parse(text("g ({}) => ({}) <{}> {{ {} }}", input, joined(ports, ", "), joined(m_weights, ", "), m_nodes));
}

VersionPtr smallDetector() {
    NetworkText net;
    Features x = net.conv({"x", 3}, 4, 3, 2);
    std::vector<Features> taps;
    for (const int width : {6, 8, 10}) {
        x = net.apply("Add", {net.conv(net.conv(x, width, 3, 2), width, 3, 1, true), net.conv(x, width, 1, 2, true)});
        x = net.apply("Add", {net.conv(net.conv(x, width, 3), width, 3, 1, true), x});
        taps.push_back(x);
    }
    std::vector<Features> levels{net.conv(taps[2], 5, 1, 1, true)};
    for (const int tap : {1, 0})
        levels.push_back(net.apply("Add", {net.upsample(levels.back()), net.conv(taps[tap], 5, 1, 1, true)}));
    std::vector<Features> anchors;
    for (const Features& level : levels) {
        const Features last =
            net.apply("Transpose<perm = [0, 2, 3, 1]>", {net.conv(net.conv(level, 5, 3), 4, 1, 1, true)});
        anchors.push_back(net.apply("Reshape", {last, net.integers("1, -1, 4", 3)}));
    }
    x = net.concat(anchors);
    for (const char* op : {"Sigmoid", "Neg", "Exp", "Abs", "Sqrt"})
        x = net.apply(op, {x});
    return net.finish("float[1,3,64,64] x", {x});
}

} // namespace netwright::test
