#include "tests/support/random_model.h"

#include "core/base/text.h"

namespace netwright::test {

std::string randomModel(std::mt19937& random, int nodes) {
    std::vector<std::string> values{"x", "w"};
    // Mostly a recent value, as in real models, and now and then any.
    const auto pick = [&] {
        return values[values.size() - 1 -
                      random() % (random() % 4 == 0 ? values.size() : std::min<std::size_t>(4, values.size()))];
    };
    std::string body;
    for (int node = 0; node < nodes; ++node) {
        const std::string first = pick();
        const std::string second = pick();
        body += text("[n{0}] v{0} = ", node);
        switch (random() % 9) {
        case 0: body += text("Constant<value = float[2] {{{}, 1}}>()\n", node % 5); break;
        case 1:
            body += text("If(c) <then_branch = t () => (float[2] p{0}) {{ s{0} = Sin({1}) p{0} = Mul(s{0}, w) }},"
                         "else_branch = e () => (float[2] q{0}) {{ q{0} = Cos({2}) }}>\n",
                         node, first, second);
            break;
        case 2:
        case 3: body += text("Add({}, {})\n", first, second); break;
        case 4: body += text("Max({}, {})\n", first, second); break;
        case 5: body += text("Neg({})\n", first); break;
        default: body += text("Tanh({})\n", first);
        }
        values.push_back(text("v{}", node));
    }
    return text("g (float[2] x, bool c) => (float[2] y) <float[2] w = {{2, 3}}> {{ {} [last] y = Add({}, x) }}", body,
                values.back());
}

} // namespace netwright::test
