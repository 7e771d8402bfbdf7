#include "tests/support/random_network.h"

#include "core/base/text.h"
#include "core/recipes/recipe.h"

namespace netwright::test {
namespace {

/// Keeps every layer's output at batch × channels × side × side.
class NetworkWriter {
public:
    explicit NetworkWriter(std::mt19937& random)
        : m_random(random), m_opset(std::array{9, 11, 13, 18}.at(random() % 4)),
          m_batch(random() % 2 == 0 ? "n" : "1") {}

    std::string write(int layers) {
        for (m_layer = 0; m_layer < layers; ++m_layer) {
            const std::string last = layer(m_layer == 0 ? "x" : text("v{}", m_layer - 1));
            m_nodes += text("[n{0}] v{0} = {1}\n", m_layer, last);
        }
        const std::string head = weight("head", {3, m_channels * m_side * m_side});
        const std::string bias = weight("bias", {3});
        return text(R"(<ir_version: 8, opset_import: ["" : {0}, "local" : 1]>
            g (float[{1},2,8,8] x, bool c) => (float[{1},3] y) <{2}> {{
                {3} flat = Flatten(v{4})  y = Gemm<transB = 1>(flat, {5}, {6}) }}
            <domain: "local", opset_import: ["" : {0}]>
            Swish (u) => (w) {{ gate = Sigmoid(u)  w = Mul(u, gate) }})",
                    m_opset, m_batch, joined(m_weights, ", "), m_nodes, layers - 1, head, bias);
    }

private:
    std::string stored(const std::string& type, const std::string& role, const std::string& numbers) {
        m_weights.push_back(text("{} {}{} = {{{}}}", type, role, m_layer, numbers));
        return text("{}{}", role, m_layer);
    }

    std::string weight(const std::string& role, const std::vector<int>& sizes, double mean = 0) {
        std::vector<std::string> spelt;
        int count = 1;
        for (const int size : sizes) {
            spelt.push_back(std::to_string(size));
            count *= size;
        }
        std::vector<std::string> numbers;
        while (std::ssize(numbers) < count)
            numbers.push_back(text("{:.2f}", mean + static_cast<double>(m_random() % 101) / 100 - 0.5));
        return stored("float[" + joined(spelt, ",") + "]", role, joined(numbers, ", "));
    }

    std::string convolution(const std::string& input) {
        const int taken = std::exchange(m_channels, 2 + static_cast<int>(m_random() % 3));
        const std::string filters = weight("filters", {m_channels, taken, 3, 3});
        return text("Conv<pads = [1, 1, 1, 1]>({}, {}, {})", input, filters, weight("shift", {m_channels}));
    }

    std::string normalization(const std::string& input) {
        const std::string around = weight("mean", {m_channels});
        const std::string positive = weight("scale", {m_channels}, 1);
        return text("BatchNormalization({0}, {1}, {2}, {2}, {1})", input, positive, around);
    }

    /// To rows and back, with a target that is stored and one that is computed.
    std::string reshapes(const std::string& input) {
        const std::string target = stored("int64[3]", "rows", text("{}, {}, -1", m_batch == "1" ? 1 : 0, m_channels));
        m_nodes += text("r{0} = Reshape({1}, {2})  s{0} = Softmax<axis = 2>(r{0})  z{0} = Shape({1})\n", m_layer, input,
                        target);
        return text("Reshape(s{0}, z{0})", m_layer);
    }

    std::string branches(const std::string& input) const {
        return text("If(c) <then_branch = t () => (float[?,?,?,?] p{0}) {{ [then{0}] p{0} = Sin({1}) }}, "
                    "else_branch = e () => (float[?,?,?,?] q{0}) {{ [else{0}] q{0} = Cos({1}) }}>",
                    m_layer, input);
    }

    std::string loop(const std::string& input) {
        const std::string trips = stored("int64", "trips", "2");
        return text("Loop({2}, {3}, {1}) <body = b (int64 i{0}, bool go{0}, float[?,?,?,?] old{0}) => (bool on{0}, "
                    "float[?,?,?,?] new{0}) "
                    "{{ on{0} = Identity(go{0})  t{0} = Tanh(old{0})  new{0} = Add(t{0}, {1}) }}>",
                    m_layer, input, trips, stored("bool", "always", "1"));
    }

    std::string layer(const std::string& input) {
        switch (m_random() % 10) {
        case 0:
        case 1: return convolution(input);
        case 2: return normalization(input);
        case 3: return reshapes(input);
        case 4: return branches(input);
        case 5: return loop(input);
        case 6: return text("local.Swish({})", input);
        case 7: return text("Transpose<perm = [0, 1, 3, 2]>({})", input);
        default:
            if (m_side < 4)
                return text("LeakyRelu({})", input);
            m_side /= 2;
            return text("MaxPool<kernel_shape = [2, 2], strides = [2, 2]>({})", input);
        }
    }

    std::mt19937& m_random;
    int m_opset;
    std::string m_batch;
    int m_layer = 0;
    int m_channels = 2;
    int m_side = 8;
    std::string m_nodes;
    std::vector<std::string> m_weights;
};

Step oneOf(std::span<const std::string> steps, std::mt19937& random) {
    return parseRecipe(R"([{"edit": )" + steps[random() % steps.size()] + "}]", {}).front();
}

} // namespace

std::string randomNetwork(std::mt19937& random, int layers) {
    return NetworkWriter(random).write(layers);
}

Step randomHarmlessStep(std::mt19937& random, int layers) {
    const auto layer = random() % layers;
    return oneOf(std::array{text(R"("convert_opset", "to": 21)"), text(R"("fold_shapes")"), text(R"("infer_shapes")"),
                            text(R"("inline")"), text(R"("set_batch", "size": 3)"), text(R"("prune")"),
                            text(R"("add_output", "values": ["v{}"])", layer),
                            text(R"("extract", "inputs": ["v{}"], "outputs": ["y"])", layer)},
                 random);
}

Step randomRiskyStep(std::mt19937& random, int layers) {
    const auto one = random() % layers;
    const auto other = random() % layers;
    return oneOf(std::array{text(R"("bypass", "nodes": ["n{}"])", one),
                            text(R"("insert", "after": "v{}", "op": "Identity")", one),
                            text(R"("insert", "after": "v{}", "op": "Relu")", one),
                            text(R"("insert", "after": "v{}", "op": "GlobalMaxPool")", one),
                            text(R"("replace_node", "node": "n{0}>else_branch>else{0}", "op": "Sin")", one),
                            text(R"("replace_value", "value": "v{}", "with": "v{}")", std::max(one, other),
                                 std::min(one, other))},
                 random);
}

} // namespace netwright::test
