#include "core/formats/caffe2/operators.h"

#include "core/base/text.h"

#include "core/formats/caffe2/files.h"
#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::caffe2_format {
namespace {

using enum OperatorKind;

using Row = OperatorTable::Row;

/// What "window" stands for in a row.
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
    {"Concat", Movement, "X*", "Y sizes+", "axis:i add_axis:i order:s"},
    {"Split", Movement, "X split?", "Y*", "axis:i split:I order:s"},
    {"Reshape", Movement, "X shape?", "Y old_shape+", "shape:I"},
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

/// A quantised operator looks like the one that it is named after.
std::string plainTypeOf(const std::string& type) {
    const std::string plain = type.starts_with("Int8") ? type.substr(4) : type;
    return plain == "ConvRelu" ? "Conv" : plain;
}

} // namespace

const OperatorTable& operatorTable() {
    static const OperatorTable table = [] {
        std::array<std::string, rows.size()> spelt;
        auto whole = rows;
        for (auto&& [row, attributes] : std::views::zip(whole, spelt))
            row.attributes = attributes = replaced(std::string(row.attributes), "window", window);
        return OperatorTable(whole);
    }();
    return table;
}

OperatorKind kindOfOperator(const std::string& type) {
    if (type.contains("Given") && type.ends_with("Fill"))
        return Constant;
    return type == "If" || type == "While" || type == "Do" || type == "RecurrentNetwork"
               ? Control
               : operatorTable().kindOf({plainTypeOf(type)});
}

bool isScratchOutput(const std::string& type, std::size_t slot) {
    return operatorTable().isByProduct({type}, slot);
}

bool isWeightSlot(const std::string& type, std::size_t slot) {
    const OperatorKind kind = kindOfOperator(type);
    return slot > 0 && ((kind == Layer && !type.ends_with("MatMul")) || kind == Normalization || type == "PRelu");
}

std::size_t controlInputsOf(const Node& node) {
    const auto record = restored<NodeRecord>(node.record);
    const bool isAsRead = std::ssize(node.inputs) == record.op().input_size() + record.hidden_input_size();
    return isAsRead && !sharesNames(node) ? record.hidden_input_size() : 0;
}

bool sharesNames(const Node& node) {
    return node.op.type.starts_with("RecurrentNetwork") || (node.op.type != "Do" && !bodiesOf(node).empty());
}

} // namespace netwright::caffe2_format
