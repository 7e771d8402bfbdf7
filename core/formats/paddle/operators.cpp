#include "core/formats/paddle/operators.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/types.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <array>

namespace netwright::paddle_format {
namespace {

using enum OperatorKind;
using Row = OperatorTable::Row;

// The letters are Paddle's types: i int32, l int64, b bool, f float, d double and, in PIR, t a dtype and A an IntArray.
// Slots that only override an attribute are left out of ProgramDesc's rows; a node has them if its file fills them.
constexpr auto programRows = std::to_array<Row>({
    {"conv2d depthwise_conv2d", Layer, "Input Filter", "Output",
     "strides:I=1,1 paddings:I=0,0 dilations:I=1,1 groups:i=1 padding_algorithm:s=EXPLICIT data_format:s=NCHW"},
    {"conv2d_transpose depthwise_conv2d_transpose", Layer, "Input Filter", "Output",
     "strides:I=1,1 paddings:I=0,0 dilations:I=1,1 groups:i=1 output_padding:I output_size:I "
     "padding_algorithm:s=EXPLICIT data_format:s=NCHW"},
    {"mul", Layer, "X Y", "Out", "x_num_col_dims:i=1 y_num_col_dims:i=1"},
    {"matmul", Layer, "X Y", "Out", "transpose_X:b=0 transpose_Y:b=0 alpha:f=1"},
    {"matmul_v2", Layer, "X Y", "Out", "trans_x:b=0 trans_y:b=0"},
    {"lookup_table lookup_table_v2", Layer, "Ids W", "Out", "padding_idx:l=-1"},
    {"batch_norm", Normalization, "X Scale Bias Mean Variance",
     "Y MeanOut+ VarianceOut+ SavedMean+ SavedVariance+ ReserveSpace!",
     "epsilon:f=1e-5 momentum:f=0.9 is_test:b=0 use_global_stats:b=0 data_layout:s=NCHW"},
    {"layer_norm", Normalization, "X Scale? Bias?", "Y Mean+ Variance+", "epsilon:f=1e-5 begin_norm_axis:i=1"},
    {"pool2d", Pooling, "X", "Out",
     "pooling_type:s ksize:I strides:I=1,1 paddings:I=0,0 global_pooling:b=0 adaptive:b=0 exclusive:b=1 ceil_mode:b=0 "
     "padding_algorithm:s=EXPLICIT data_format:s=NCHW"},
    {"nearest_interp bilinear_interp", Pooling, "X", "Out",
     "out_h:i out_w:i scale:f align_corners:b=1 align_mode:i=1 interp_method:s data_layout:s=NCHW"},
    {"nearest_interp_v2 bilinear_interp_v2", Pooling, "X", "Out",
     "out_h:i out_w:i scale:F align_corners:b=1 align_mode:i=1 interp_method:s data_layout:s=NCHW"},
    {"reduce_mean reduce_sum", Pooling, "X", "Out", "dim:I=0 keep_dim:b=0 reduce_all:b=0"},
    {"arg_max", Pooling, "X", "Out", "axis:l keepdims:b=0 flatten:b=0 dtype:i=3"},
    {"relu sigmoid tanh", Activation, "X", "Out", ""},
    {"relu6", Activation, "X", "Out", "threshold:f=6"},
    {"leaky_relu", Activation, "X", "Out", "alpha:f=0.02"},
    {"hard_sigmoid", Activation, "X", "Out", "slope:f=0.2 offset:f=0.5"},
    {"hard_swish", Activation, "X", "Out", "offset:f=3 threshold:f=6 scale:f=6"},
    {"swish", Activation, "X", "Out", "beta:f=1"},
    {"gelu", Activation, "X", "Out", "approximate:b=0"},
    {"softmax", Activation, "X", "Out", "axis:i=-1"},
    {"clip", Activation, "X", "Out", "min:f max:f"},
    {"exp sqrt", Arithmetic, "X", "Out", ""},
    {"elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_pow elementwise_max elementwise_min",
     Arithmetic, "X Y", "Out", "axis:i=-1"},
    {"scale", Arithmetic, "X", "Out", "scale:f=1 bias:f=0 bias_after_scale:b=1"},
    {"reshape2", Movement, "X", "Out XShape+", "shape:I"},
    {"transpose2", Movement, "X", "Out XShape+", "axis:I"},
    {"flatten_contiguous_range", Movement, "X", "Out XShape+", "start_axis:i=1 stop_axis:i=1"},
    {"squeeze2 unsqueeze2", Movement, "X", "Out XShape+", "axes:I"},
    {"concat", Movement, "X*", "Out", "axis:i=0"},
    {"split", Movement, "X", "Out*", "axis:i=0 num:i=0 sections:I"},
    {"slice", Movement, "Input", "Out", "axes:I starts:I ends:I decrease_axis:I"},
    {"shape", Movement, "Input", "Out", ""},
    {"cast", Movement, "X", "Out", "in_dtype:i out_dtype:i"},
    {"assign", Movement, "X", "Out", ""},
    {"fill_constant", Constant, "", "Out", "shape:L dtype:i=5 value:f=0 str_value:s"},
    {"assign_value", Constant, "", "Out", "shape:I dtype:i fp32_values:F int32_values:I int64_values:L bool_values:I"},
    {"dropout", Other, "X", "Out Mask!", "dropout_prob:f=0.5 is_test:b=0 dropout_implementation:s=downgrade_in_infer"},
});

// A PIR file must hold every attribute, so a new node gets these defaults, and needs a value where there is none.
constexpr auto pirRows = std::to_array<Row>({
    {"conv2d depthwise_conv2d", Layer, "Input Filter", "Output",
     "strides:I=1,1 paddings:I=0,0 padding_algorithm:s=EXPLICIT dilations:I=1,1 groups:i=1 data_format:s=NCHW"},
    {"conv2d_transpose depthwise_conv2d_transpose", Layer, "Input Filter output_size", "Output",
     "strides:I=1,1 paddings:I=0,0 output_padding:I= padding_algorithm:s=EXPLICIT groups:i=1 dilations:I=1,1 "
     "data_format:s=NCHW"},
    {"matmul", Layer, "X Y", "Out", "transpose_x:b=0 transpose_y:b=0"},
    {"embedding", Layer, "Ids W", "Out", "padding_idx:l=-1 sparse:b=0"},
    {"batch_norm batch_norm_", Normalization, "X Mean Variance Scale? Bias?",
     "Y MeanOut+ VarianceOut+ SavedMean+ SavedVariance+ ReserveSpace+",
     "is_test:b=1 momentum:f=0.9 epsilon:f=1e-5 data_format:s=NCHW use_global_stats:b=1 trainable_statistics:b=0"},
    {"layer_norm", Normalization, "X Scale? Bias?", "Y Mean+ Variance+", "epsilon:f=1e-5 begin_norm_axis:i=1"},
    {"pool2d", Pooling, "X ksize", "Out",
     "strides:I=1,1 paddings:I=0,0 ceil_mode:b=0 exclusive:b=1 data_format:s=NCHW pooling_type:s global_pooling:b=0 "
     "adaptive:b=0 padding_algorithm:s=EXPLICIT"},
    {"nearest_interp bilinear_interp", Pooling, "X OutSize? SizeTensor? Scale?", "Out",
     "data_format:s=NCHW out_d:i=-1 out_h:i=-1 out_w:i=-1 scale:F= interp_method:s align_corners:b=1 align_mode:i=1"},
    {"mean sum", Pooling, "X AxisTensor?", "Out", "keepdim:b=0"},
    {"argmax", Pooling, "X AxisTensor", "Out", "keepdims:b=0 flatten:b=0 dtype:t=int64"},
    {"relu relu6 sigmoid tanh hardswish swish silu", Activation, "X", "Out", ""},
    {"leaky_relu", Activation, "X", "Out", "negative_slope:f=0.02"},
    {"hardsigmoid", Activation, "X", "Out", "slope:f=0.2 offset:f=0.5"},
    {"gelu", Activation, "X", "Out", "approximate:b=0"},
    {"softmax", Activation, "X", "Out", "axis:i=-1"},
    {"clip", Activation, "X Min Max", "Out", ""},
    {"exp sqrt", Arithmetic, "X", "Out", ""},
    {"add subtract multiply divide elementwise_pow maximum minimum", Arithmetic, "X Y", "Out", ""},
    {"scale", Arithmetic, "X ScaleTensor", "Out", "bias:f=0 bias_after_scale:b=1"},
    {"reshape", Movement, "X Shape", "Out XShape!", ""},
    {"transpose", Movement, "X", "Out", "perm:I"},
    {"flatten", Movement, "X", "Out XShape!", "start_axis:i=1 stop_axis:i=1"},
    {"squeeze unsqueeze", Movement, "X AxesTensor", "Out XShape!", ""},
    {"concat", Movement, "X AxisTensor", "Out", ""},
    {"stack", Movement, "X", "Out", "axis:i=0"},
    {"split", Movement, "X SectionsTensorList AxisTensor", "Out", ""},
    {"split_with_num", Movement, "X AxisTensor", "Out", "num:i"},
    {"builtin.combine", Movement, "X*", "Out", ""},
    {"builtin.split", Movement, "X", "Out*", ""},
    {"slice", Movement, "Input StartsTensor EndsTensor", "Out", "axes:L infer_flags:L= decrease_axis:L="},
    {"shape shape64", Movement, "Input", "Out", ""},
    {"cast", Movement, "X", "Out", "dtype:t"},
    {"assign", Movement, "X", "Out", ""},
    {"full", Constant, "", "Out", "shape:A value:d dtype:t=float32"},
    {"full_int_array", Constant, "", "Out", "value:L dtype:t=int64"},
    {"dropout", Other, "X Seed? Rate?", "Out Mask+",
     "p:f=0.5 is_test:b=1 mode:s=upscale_in_train seed:i=0 fix_seed:b=0"},
});

} // namespace

const OperatorTable& programOperators() {
    static const OperatorTable table(programRows);
    return table;
}

const OperatorTable& pirOperators() {
    static const OperatorTable table(pirRows);
    return table;
}

std::string classicTypeOf(const Operator& op) {
    static const std::map<std::string, std::string> forerunners{{"add", "elementwise_add"},
                                                                {"subtract", "elementwise_sub"},
                                                                {"multiply", "elementwise_mul"},
                                                                {"divide", "elementwise_div"},
                                                                {"maximum", "elementwise_max"},
                                                                {"minimum", "elementwise_min"},
                                                                {"batch_norm_", "batch_norm"},
                                                                {"embedding", "lookup_table_v2"},
                                                                {"hardswish", "hard_swish"},
                                                                {"hardsigmoid", "hard_sigmoid"},
                                                                {"silu", "swish"},
                                                                {"mean", "reduce_mean"},
                                                                {"sum", "reduce_sum"},
                                                                {"argmax", "arg_max"},
                                                                {"reshape", "reshape2"},
                                                                {"transpose", "transpose2"},
                                                                {"flatten", "flatten_contiguous_range"},
                                                                {"squeeze", "squeeze2"},
                                                                {"unsqueeze", "unsqueeze2"},
                                                                {"split_with_num", "split"},
                                                                {"full", "fill_constant"}};
    const auto found = forerunners.find(op.qualified());
    return found == forerunners.end() ? op.qualified() : found->second;
}

Role roleOfType(std::string_view type) {
    constexpr auto optimizers =
        std::to_array<std::string_view>({"sgd", "momentum", "lars_momentum", "adagrad", "adam", "adamw", "adamax",
                                         "dpsgd", "decayed_adagrad", "adadelta", "rmsprop"});
    // PIR marks what works in place.
    type.remove_suffix(type.ends_with('_') ? 1 : 0);
    return std::ranges::contains(optimizers, type) ? Role::Optimizer
           : type.ends_with("_grad")               ? Role::Backward
                                                   : Role::Forward;
}

bool isBookkeeping(std::string_view attribute) {
    constexpr std::array starts{"op_",
                                "use_mkldnn",
                                "use_onednn",
                                "use_cudnn",
                                "use_quantizer",
                                "use_addto",
                                "mkldnn_",
                                "with_quant_attr",
                                "Scale_",
                                "scale_x",
                                "scale_y",
                                "scale_out",
                                "workspace_size_MB",
                                "exhaustive_search",
                                "force_",
                                "x_data_format",
                                "y_data_format",
                                "fuse_alpha",
                                "fuse_beta",
                                "fuse_brelu_threshold",
                                "struct_name",
                                "place"};
    return std::ranges::any_of(starts, [&](const char* start) { return attribute.starts_with(start); });
}

Operation::Operation(const Dialect& dialect, const Node& node)
    : NodeSettings(node), m_inputs(node.inputs),
      m_type(&dialect == &pirDialect() ? classicTypeOf(node.op) : node.op.qualified()),
      m_isPir(&dialect == &pirDialect()), m_inputSlots(dialect.slotNamesOf(node, false)),
      m_outputSlots(dialect.slotNamesOf(node, true)) {}

std::vector<std::size_t> Operation::inputsOf(std::string_view slot) const {
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < std::min(m_inputs.size(), m_inputSlots.size()); ++position)
        if (m_inputs[position] && m_inputSlots[position] == slot)
            positions.push_back(position);
    return positions;
}

bool Operation::isTransposed(const std::string& slot) const {
    return flag("transpose_" + slot) || flag("transpose_" + lowercase(slot)) || flag("trans_" + lowercase(slot));
}

ElementType Operation::element(std::string_view name, ElementType otherwise) const {
    return !strings(name).empty()   ? elementNamed(string(name))
           : integer(name, -1) >= 0 ? elementOf(integer(name))
                                    : otherwise;
}

TensorPtr constantIn(const Operation& operation) try {
    constexpr std::int64_t mostFilled = 65536;
    if (operation.type() == "full_int_array")
        return makeTensor({std::ssize(operation.integers("value"))}, operation.integers("value"));
    const ElementType element = operation.element("dtype", ElementType::Float32);
    const Tensor shaped{element, operation.integers("shape")};
    if (std::ranges::any_of(shaped.sizes, [](std::int64_t size) { return size < 0; }))
        return nullptr;
    if (operation.type() == "fill_constant" && shaped.elementCount() <= mostFilled) {
        const std::string spelt = operation.string("str_value");
        if (const auto whole = parseInteger(spelt); whole && element == ElementType::Int64)
            return makeTensor(shaped.sizes, std::vector(shaped.elementCount(), *whole));
        const double number = parseNumber(spelt).value_or(operation.real("value"));
        return makeTensor(element, shaped.sizes,
                          std::vector(shaped.elementCount(), element == ElementType::Bool && number != 0 ? 1 : number));
    }
    for (const char* name : {"fp32_values", "fp64_values", "int32_values", "int64_values", "bool_values", "values"})
        if (operation.type() == "assign_value" && std::ssize(operation.reals(name)) == shaped.elementCount())
            return element == ElementType::Int64 && !operation.integers(name).empty()
                       ? makeTensor(shaped.sizes, operation.integers(name))
                       : makeTensor(element, shaped.sizes, operation.reals(name));
    return nullptr;
} catch (const Refusal&) {
    return nullptr;
}

} // namespace netwright::paddle_format
