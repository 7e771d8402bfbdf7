#include "core/formats/caffe2/operators.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <map>

namespace netwright::caffe2_format {
namespace {

using enum OperatorKind;

/// Slots are words: "b?" is optional, "X*" any number, and an output "mask!" a by-product. Arguments end in their
/// kind: i, f, s, or I for a list of integers. "window" stands for all that describe one.
struct Row {
    std::string_view types;
    OperatorKind kind;
    std::string_view inputs;
    std::string_view outputs;
    std::string_view arguments;
};

constexpr std::string_view window =
    "kernel:i kernel_h:i kernel_w:i kernels:I stride:i stride_h:i stride_w:i strides:I dilation:i "
    "dilation_h:i dilation_w:i dilations:I pad:i pad_t:i pad_l:i pad_b:i pad_r:i pads:I legacy_pad:i order:s";

constexpr auto rows = std::to_array<Row>({
    {"Conv", Layer, "X W b?", "Y", "window group:i"},
    {"ConvTranspose", Layer, "X W b?", "Y", "window group:i adj:i adj_h:i adj_w:i adjs:I"},
    {"FC", Layer, "X W b", "Y", "axis:i axis_w:i"},
    {"MatMul BatchMatMul", Layer, "A B", "Y", "trans_a:i trans_b:i broadcast:i"},
    {"MaxPool AveragePool", Pooling, "X", "Y", "window global_pooling:i count_include_pad:i"},
    {"ReduceMean ReduceSum", Pooling, "X", "Y", "axes:I keepdims:i"},
    {"ResizeNearest", Pooling, "X", "Y", "height_scale:f width_scale:f order:s"},
    {"SpatialBN", Normalization, "X scale bias mean var", "Y mean? var? saved_mean! saved_var!",
     "epsilon:f momentum:f is_test:i order:s"},
    {"InstanceNorm", Normalization, "X scale bias", "Y saved_mean! saved_deviation!", "epsilon:f order:s"},
    {"AffineChannel", Normalization, "X scale bias", "Y", "order:s"},
    {"LRN", Normalization, "X", "Y scale!", "size:i alpha:f beta:f bias:f order:s"},
    {"Relu Sigmoid Tanh", Activation, "X", "Y", ""},
    {"LeakyRelu Elu", Activation, "X", "Y", "alpha:f"},
    {"PRelu", Activation, "X slope", "Y", "order:s"},
    {"Softmax", Activation, "X", "Y", "axis:i"},
    {"Clip", Activation, "X", "Y", "min:f max:f"},
    {"Exp Log Sqrt Abs Negative", Arithmetic, "X", "Y", ""},
    {"Add Sub Mul Div GT GE LT LE EQ", Arithmetic, "A B", "C", "broadcast:i axis:i axis_str:s order:s"},
    {"Sum Max Min Mean", Arithmetic, "X*", "Y", ""},
    {"Scale", Arithmetic, "X", "Y", "scale:f"},
    {"Concat", Movement, "X*", "Y sizes!", "axis:i add_axis:i order:s"},
    {"Split", Movement, "X split?", "Y*", "axis:i split:I order:s"},
    {"Reshape", Movement, "X shape?", "Y old_shape!", "shape:I"},
    {"Flatten", Movement, "X", "Y", "axis:i"},
    {"Transpose", Movement, "X", "Y", "axes:I"},
    {"NCHW2NHWC NHWC2NCHW Copy Alias StopGradient", Movement, "X", "Y", ""},
    {"ExpandDims Squeeze", Movement, "X", "Y", "dims:I"},
    {"Slice", Movement, "X", "Y", "starts:I ends:I"},
    {"PadImage", Movement, "X", "Y", "window mode:s value:f"},
    {"ChannelShuffle", Movement, "X", "Y", "group:i kernel:i order:s"},
    {"Cast", Movement, "X", "Y", "to:?"},
    {"ConstantFill", Movement, "like?", "Y", "shape:I value:? dtype:i"},
    {"Dropout", Other, "X", "Y mask!", "ratio:f is_test:i"},
    {"CreateScope", Control, "", "scope!", ""},
});

const Row* rowOf(const std::string& type) {
    static const auto byType = [] {
        std::map<std::string, const Row*> table;
        for (const Row& row : rows)
            for (const std::string& name : split(row.types, ' '))
                table.emplace(name, &row);
        return table;
    }();
    const auto found = byType.find(type);
    return found == byType.end() ? nullptr : found->second;
}

/// A quantised operator looks like the one that it is named after.
std::string plainTypeOf(const std::string& type) {
    const std::string plain = type.starts_with("Int8") ? type.substr(4) : type;
    return plain == "ConvRelu" ? "Conv" : plain;
}

std::vector<Schema::Slot> slotsIn(std::string_view words) {
    std::vector<Schema::Slot> slots;
    for (const std::string& word : split(words, ' '))
        slots.push_back({word.substr(0, word.find_first_of("?!*")), "", word.ends_with('?') || word.ends_with('!'),
                         word.ends_with('*')});
    return slots;
}

} // namespace

std::span<const Schema> allSchemas() {
    static const std::vector<Schema> schemas = [] {
        const std::map<char, AttributeKind> kinds{{'i', AttributeKind::Integer},
                                                  {'f', AttributeKind::Real},
                                                  {'s', AttributeKind::Text},
                                                  {'I', AttributeKind::Integers},
                                                  {'?', AttributeKind::None}};
        std::vector<Schema> all;
        for (const Row& row : rows)
            for (const std::string& type : split(row.types, ' ')) {
                // Caffe2 insists on the by-products of these two.
                const std::size_t fewest = type == "Concat" || type == "Reshape" ? 2 : 1;
                Schema& schema = all.emplace_back(Schema{.op = {type},
                                                         .inputs = slotsIn(row.inputs),
                                                         .outputs = slotsIn(row.outputs),
                                                         .fewestOutputs = fewest});
                for (const std::string& word : split(replaced(std::string(row.arguments), "window", window), ' '))
                    schema.attributes.push_back(
                        {.name = word.substr(0, word.size() - 2), .kind = kinds.at(word.back())});
            }
        std::ranges::sort(all, {}, &Schema::op);
        return all;
    }();
    return schemas;
}

OperatorKind kindOfOperator(const std::string& type) {
    if (type.contains("Given") && type.ends_with("Fill"))
        return Constant;
    const Row* row = rowOf(plainTypeOf(type));
    return row                                                                             ? row->kind
           : type == "If" || type == "While" || type == "Do" || type == "RecurrentNetwork" ? Control
                                                                                           : Other;
}

bool isScratchOutput(const std::string& type, std::size_t slot) {
    const std::vector<std::string> outputs =
        rowOf(type) ? split(rowOf(type)->outputs, ' ') : std::vector<std::string>();
    return slot < outputs.size() && outputs[slot].ends_with('!');
}

bool isWeightSlot(const std::string& type, std::size_t slot) {
    const OperatorKind kind = kindOfOperator(type);
    return slot > 0 && ((kind == Layer && !type.ends_with("MatMul")) || kind == Normalization || type == "PRelu");
}

bool sharesNames(const Node& node) {
    return node.op.type.starts_with("RecurrentNetwork") || (node.op.type != "Do" && !bodiesOf(node).empty());
}

std::int64_t Settings::integer(std::string_view name, std::int64_t otherwise) const {
    const std::vector<std::int64_t> all = integers(name);
    return all.empty() ? otherwise : all.front();
}

double Settings::real(std::string_view name, double otherwise) const {
    const std::vector<double> all = items<double>(name);
    return !all.empty() ? all.front() : has(name) ? static_cast<double>(integer(name)) : otherwise;
}

std::string Settings::string(std::string_view name, const std::string& otherwise) const {
    const std::vector<std::string> all = strings(name);
    return all.empty() ? otherwise : all.front();
}

GraphId Settings::net(std::string_view name) const {
    const std::vector<GraphId> all = items<GraphId>(name);
    return all.empty() ? GraphId{} : all.front();
}

} // namespace netwright::caffe2_format
