#include "core/base/numbers.h"
#include "core/formats/torch_export/call.h"

#include <numeric>
#include <ranges>

namespace netwright::torch_export_format {
namespace {

std::vector<Attribute> along(std::int64_t axis) {
    return {{"axis", axis}};
}

ValueId handOn(Call& call) {
    if (call.op().ends_with("dropout") && call.settings.flag("train") && call.settings.real("p") > 0)
        refuse("It is in training mode. Export the model after eval().");
    return castTo(call.onnx, call.self(), call.result());
}

ValueId sizeOfTensor(Call& call) {
    if (call.op() == "sym_numel")
        return call.onnx.add("Size", {call.self()});
    return squeezed(call.onnx, sizesOf(call.onnx, call.self(), call.axis("dim"), call.axis("dim") + 1), {0});
}

ValueId reshape(Call& call) {
    Lowering& onnx = call.onnx;
    const ValueId x = call.self();
    if (call.op().ends_with("_as"))
        return onnx.add(call.op() == "expand_as" ? "Expand" : "Reshape",
                        {x, onnx.add("Shape", {call.required("other")})});
    if (!call.op().ends_with("flatten"))
        return onnx.add("Reshape", {x, call.list(call.has("shape") ? "shape" : "size")});
    const bool flattens = call.op() == "flatten";
    const std::int64_t first = call.axis(flattens ? "start_dim" : "dim");
    const std::int64_t last = flattens ? call.axis("end_dim", -1) : first;
    Lowering::Values parts{onnx.integers(Integers(first, 0)), flattens ? onnx.integers({-1}) : call.list("sizes")};
    if (last + 1 < call.rank())
        parts.push_back(sizesOf(onnx, x, last + 1));
    return onnx.add("Reshape", {x, asList(onnx, parts)});
}

ValueId permute(Call& call) {
    Integers order(call.rank());
    std::ranges::iota(order, 0);
    if (call.op() == "permute")
        std::ranges::transform(call.perAxis("dims", call.rank(), 0), order.begin(),
                               [&](std::int64_t axis) { return plainAxis(call.onnx, call.self(), axis); });
    else if (call.rank() > 1)
        std::swap(order.at(call.axis("dim0", 0)), order.at(call.axis("dim1", 1)));
    return order.size() < 2 ? call.self() : transposed(call.onnx, call.self(), order);
}

ValueId unsqueeze(Call& call) {
    return unsqueezed(call.onnx, call.self(), {call.settings.integer("dim")});
}

/// An axis that is longer than 1 stays. A symbolic one is never 1.
ValueId squeeze(Call& call) {
    Integers axes;
    const Integers named = call.settings.integers("dim");
    for (std::int64_t axis = 0; axis < call.rank(); ++axis)
        if (call.onnx.sizeOf(call.self(), axis) == 1 && (!call.has("dim") || std::ranges::contains(named, axis) ||
                                                         std::ranges::contains(named, axis - call.rank())))
            axes.push_back(axis);
    return axes.empty() ? call.self() : squeezed(call.onnx, call.self(), axes);
}

ValueId expand(Call& call) {
    // A size of -1 stays as it is, as one of 1 does in ONNX.
    if (call.op() == "expand")
        return call.onnx.add("Expand", {call.self(), call.onnx.add("Abs", {call.list("size")})});
    const ValueId repeats = call.list("repeats");
    const Integers added(std::from_range,
                         std::views::iota(0L, std::max(call.onnx.sizeOf(repeats, 0).value_or(0) - call.rank(), 0L)));
    return call.onnx.add("Tile", {added.empty() ? call.self() : unsqueezed(call.onnx, call.self(), added), repeats});
}

ValueId slice(Call& call) {
    Lowering& onnx = call.onnx;
    if (call.op() == "select")
        return onnx.add("Gather", {call.self(), call.operand("index", ElementType::Int64)}, along(call.axis("dim")));
    const ValueId axes = onnx.integers({call.axis("dim")});
    if (call.op() == "slice")
        return onnx.add("Slice",
                        {call.self(), call.list("start"), call.list("end", INT64_MAX), axes, call.list("step", 1)});
    const ValueId rest = onnx.add("Slice", {call.self(), call.list("start"), onnx.integers({INT64_MAX}), axes});
    return onnx.add("Slice", {rest, onnx.integers({0}), call.list("length"), axes});
}

ValueId flip(Call& call) {
    return flipped(call.onnx, call.self(), call.settings.integers("dims"));
}

ValueId join(Call& call) {
    Lowering::Values parts = call.tensors("tensors");
    const std::int64_t axis = call.settings.integer("dim");
    // An empty list may be joined to anything.
    if (call.op() != "stack" && parts.size() > 1)
        std::erase_if(
            parts, [&](ValueId part) { return part && call.onnx.rankOf(part) == 1 && call.onnx.sizeOf(part, 0) == 0; });
    for (ValueId& part : parts) {
        part = castTo(call.onnx, part ? part : throw Refusal("One of its tensors is None."), call.result());
        part = call.op() == "stack" ? unsqueezed(call.onnx, part, {axis}) : part;
    }
    return call.onnx.add("Concat", parts, along(axis));
}

Lowering::Values takeApart(Call& call) {
    Lowering& onnx = call.onnx;
    const std::int64_t axis = call.axis("dim");
    const std::int64_t count = std::ssize(call.node().outputs);
    if (call.has("split_sizes") || call.node().op.overload == "sizes")
        return onnx.addWithOutputs(count, "Split",
                                   {call.self(), call.list(call.has("split_sizes") ? "split_sizes" : "split_size")},
                                   along(axis));
    ValueId step = call.list("split_size", 1);
    if (const auto chunks = static_cast<double>(call.settings.integer("chunks")); chunks > 0)
        step = withNumber(onnx, "Div", withNumber(onnx, "Add", sizesOf(onnx, call.self(), axis, axis + 1), chunks - 1),
                          chunks);
    Lowering::Values parts;
    for (std::int64_t part = 0; part < count; ++part) {
        const auto times = [&](std::int64_t factor) {
            return withNumber(onnx, "Mul", step, static_cast<double>(factor));
        };
        parts.push_back(
            call.op() == "unbind"
                ? onnx.add("Gather", {call.self(), onnx.constant(makeTensor({}, std::array{part}))}, along(axis))
                : onnx.add("Slice", {call.self(), times(part), times(part + 1), onnx.integers({axis})}));
    }
    return parts;
}

ValueId gather(Call& call) {
    return call.onnx.add(call.op() == "gather" ? "GatherElements" : "Gather", {call.self(), call.required("index")},
                         along(call.axis("dim")));
}

/// Tensors for neighbouring axes pick together, after they are broadcast against each other.
ValueId indexByTensors(Call& call) {
    Lowering& onnx = call.onnx;
    Lowering::Values indices = call.tensors("indices");
    while (!indices.empty() && !indices.back())
        indices.pop_back();
    const std::int64_t first =
        std::ranges::find_if(indices, [](ValueId value) { return static_cast<bool>(value); }) - indices.begin();
    const auto isUsable = [&](ValueId value) { return value && bitsOf(onnx.typeOf(value).element) >= 32; };
    if (indices.empty() || !std::ranges::all_of(indices | std::views::drop(first), isUsable))
        refuse("Masks, and indices for axes that lie apart, are not converted.");
    if (first + 1 == std::ssize(indices))
        return onnx.add("Gather", {call.self(), indices.back()}, along(first));
    ValueId flat = onnx.constant(makeTensor({}, std::array{0L}));
    for (std::int64_t axis = first; axis < std::ssize(indices); ++axis) {
        const ValueId size = squeezed(onnx, sizesOf(onnx, call.self(), axis, axis + 1), {0});
        const ValueId position = onnx.add("Mod", {castTo(onnx, indices[axis], ElementType::Int64), size});
        flat = onnx.add("Add", {onnx.add("Mul", {flat, size}), position});
    }
    const ValueId shape = asList(onnx, {onnx.integers(Integers(first, 0)), onnx.integers({-1}),
                                        sizesOf(onnx, call.self(), std::ssize(indices))});
    return onnx.add("Gather", {onnx.add("Reshape", {call.self(), shape}), flat}, along(first));
}

ValueId fill(Call& call) {
    const std::string& op = call.op();
    const char* name = op == "scalar_tensor" ? "s" : op == "fill" ? "value" : "fill_value";
    const ValueId number = op == "copy" ? call.operand("src", call.result())
                                        : call.operand(name, call.result(), op.contains("ones") ? 1 : 0);
    if (op == "scalar_tensor")
        return number;
    return call.onnx.add("Expand",
                         {number, call.has("size") ? call.list("size") : call.onnx.add("Shape", {call.self()})});
}

ValueId countUp(Call& call) {
    const ElementType element = bitsOf(call.result()) >= 32 ? call.result() : ElementType::Float32;
    return castTo(call.onnx,
                  call.onnx.add("Range", {call.operand("start", element), call.operand("end", element),
                                          call.operand("step", element, 1)}),
                  call.result());
}

ValueId triangle(Call& call) {
    Lowering& onnx = call.onnx;
    const ValueId rows = unsqueezed(onnx, positionsAlong(onnx, call.self(), call.rank() - 2), {1});
    const ValueId diagonal = onnx.add("Add", {rows, call.operand("diagonal", ElementType::Int64)});
    const ValueId isKept = onnx.add(call.op() == "triu" ? "GreaterOrEqual" : "LessOrEqual",
                                    {positionsAlong(onnx, call.self(), call.rank() - 1), diagonal});
    return call.result() == ElementType::Bool ? onnx.add("And", {isKept, call.self()})
                                              : onnx.add("Where", {isKept, call.self(), onnx.scalar(0, call.self())});
}

/// PyTorch lists the two margins of the last axis first.
ValueId pad(Call& call) {
    Lowering& onnx = call.onnx;
    const std::string mode = call.settings.string("mode", "constant");
    const ValueId given = call.list("pad");
    const std::int64_t count = onnx.sizeOf(given, 0).value_or(0);
    if (mode == "circular" || count > 2 * call.rank())
        refuse("Its padding has no counterpart.");
    Integers picks(2 * call.rank(), count);
    for (std::int64_t at = 0; at < count; ++at)
        picks[at % 2 * call.rank() + call.rank() - 1 - at / 2] = at;
    const ValueId margins = onnx.add("Gather", {asList(onnx, {given, onnx.integers({0})}), onnx.integers(picks)});
    return onnx.add("Pad", {call.self(), margins, call.operand("value", call.result())},
                    {{"mode", mode == "replicate" ? "edge" : mode}});
}

ValueId shufflePixels(Call& call) {
    return call.onnx.add("DepthToSpace", {call.self()},
                         {{"blocksize", call.settings.integer("upscale_factor")}, {"mode", std::string("CRD")}});
}

} // namespace

std::vector<Rule> movementRules() {
    using enum OperatorKind;
    return {{"clone contiguous detach alias lift_fresh_copy dropout feature_dropout to _to_copy type_as sym_float",
             Other, one<handOn>},
            {"sym_size sym_numel", Movement, one<sizeOfTensor>},
            {"view reshape _unsafe_view view_as reshape_as expand_as flatten unflatten", Movement, one<reshape>},
            {"permute transpose t", Movement, one<permute>},
            {"unsqueeze", Movement, one<unsqueeze>},
            {"squeeze", Movement, one<squeeze>},
            {"expand repeat", Movement, one<expand>},
            {"slice select narrow", Movement, one<slice>},
            {"flip", Movement, one<flip>},
            {"cat concat stack", Movement, one<join>},
            {"split split_with_sizes chunk unbind", Movement, takeApart},
            {"gather index_select", Movement, one<gather>},
            {"index", Movement, one<indexByTensors>},
            {"zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full scalar_tensor fill zero copy",
             Movement, one<fill>},
            {"arange", Movement, one<countUp>},
            {"triu tril", Movement, one<triangle>},
            {"pad constant_pad_nd", Movement, one<pad>},
            {"pixel_shuffle", Movement, one<shufflePixels>}};
}

} // namespace netwright::torch_export_format
