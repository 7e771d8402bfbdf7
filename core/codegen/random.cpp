#include "core/codegen/node_context.h"

namespace netwright::codegen {
namespace {

/// The numbers come from PyTorch's generator, which torch.manual_seed() sets.
std::string dtypeOfDraw(NodeContext& context) {
    for (const char* name : {"seed", "dtype"})
        context.attribute(name);
    return dtypeLiteral(context.resultType().element);
}

void drawNumbers(NodeContext& context) {
    const std::string dtype = "dtype=" + dtypeOfDraw(context);
    const std::string empty =
        context.op().ends_with("Like")
            ? call("torch.empty_like", {context.x(), dtype})
            : call("torch.empty", {listOf(context.integers("shape")), dtype, context.deviceArgument()});
    context.give(empty + context.fill(context.op().contains("Uniform") ? ".uniform_({low=0.0}, {high=1.0})"
                                                                       : ".normal_({mean=0.0}, {scale=1.0})"));
}

void drawOutcomes(NodeContext& context) {
    const std::string drawn = context.fill(
        context.op() == "Bernoulli" ? "(torch.rand_like({0}) < {0})"
                                    : "torch.multinomial({0}.float().softmax(-1), {sample_size=1}, replacement=True)");
    context.give(text("{}.to({})", drawn, dtypeOfDraw(context)));
}

} // namespace

bool writeRandom(NodeContext& context) {
    return applyRule(context, {{"RandomUniform", drawNumbers},
                               {"RandomUniformLike", drawNumbers},
                               {"RandomNormal", drawNumbers},
                               {"RandomNormalLike", drawNumbers},
                               {"Bernoulli", drawOutcomes},
                               {"Multinomial", drawOutcomes}});
}

} // namespace netwright::codegen
