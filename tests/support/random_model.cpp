#include "tests/support/random_model.h"

#include "core/base/text.h"
#include "core/recipes/recipe.h"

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

Step randomStep(std::mt19937& random, unsigned nodes) {
    const auto one = random() % nodes;
    const auto other = random() % nodes;
    const std::array steps{
        text(R"("bypass", "nodes": ["#{}"])", one),
        text(R"("delete", "nodes": ["#{}"])", one),
        text(R"("replace_value", "value": "v{}", "with": "v{}")", one, other),
        text(R"("replace_node", "node": "#{}", "op": "Add", "inputs": ["x", "v{}"])", one, other),
        text(R"("replace_node", "node": "#{}", "op": "Shape")", one),
        text(R"("insert", "after": "v{}", "op": "Flatten")", one),
        text(R"("insert", "after": "w", "op": "ReduceSum")"),
        text(R"("rename", "node": "#{}", "to": "/part{}/moved{}")", one, other % 4, random()),
        text(R"("connect", "node": "#{}", "slot": 0, "value": "v{}")", one, other),
        text(R"("add_node", "op": "Mul", "inputs": ["v{}", "w"])", one),
        text(R"("add_output", "values": ["{}{}"])", other % 2 == 0 ? "v" : "s", one),
        text(R"("remove_output", "values": ["v{}"])", one),
        text(R"("make_input", "value": "{}{}")", other % 2 == 0 ? "v" : "s", one),
        text(R"("set_tensor", "value": "w", "data": {{"type": "float32", "data": [{}, 0.1]}})", one),
        text(R"("set_shape", "value": "x", "shape": ["n", 2])"),
        text(R"("extract", "inputs": ["v{}"], "outputs": ["y"])", one),
        text(
            R"("rewrite", "match": [{{"op": "Tanh|Sin", "inputs": ["p"], "outputs": ["q"]}}], "with": [{{"op": "Elu", "inputs": ["p"], "outputs": ["q"], "attributes": {{"alpha": 0.1}}}}])"),
        text(R"("infer_shapes")"),
        text(R"("fold_shapes")"),
        text(R"("sort", "by": "depth-first")"),
        text(R"("prune")")};
    return parseRecipe(R"([{"edit": )" + steps.at(random() % steps.size()) + "}]", {}).front();
}

} // namespace netwright::test
