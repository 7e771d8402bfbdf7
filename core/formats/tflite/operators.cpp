#include "core/formats/tflite/operators.h"

#include "core/base/text.h"

#include <deque>
#include <ranges>

namespace netwright::tflite_format {
namespace {

using enum OperatorKind;

/// In place of attributes, each names its table of options.
constexpr auto operatorRows = std::to_array<OperatorTable::Row>({
    {"CONV_2D", Layer, "input filter bias?", "output", "Conv2D",
     "Convolves images whose channels come last. The filter is outputs × height × width × inputs."},
    {"DEPTHWISE_CONV_2D", Layer, "input filter bias?", "output", "DepthwiseConv2D",
     "Convolves each channel with filters of its own."},
    {"CONV_3D CONV_3D_TRANSPOSE", Layer, "inputs*", "output", "Conv3D", "Convolves volumes."},
    {"TRANSPOSE_CONV", Layer, "output_shape filter input bias?", "output", "TransposeConv",
     "Enlarges images by the gradient of a convolution."},
    {"FULLY_CONNECTED", Layer, "input weights bias?", "output", "FullyConnected",
     "Multiplies rows by a matrix of outputs × inputs."},
    {"BATCH_MATMUL", Layer, "x y", "output", "BatchMatMul", "Multiplies matrices, either of which may be transposed."},
    {"EMBEDDING_LOOKUP", Layer, "indices table", "output", "", "Picks rows of a table."},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", Layer,
     "input input_to_input? input_to_forget input_to_cell input_to_output recurrent_to_input? recurrent_to_forget "
     "recurrent_to_cell "
     "recurrent_to_output cell_to_input? cell_to_forget? cell_to_output? input_bias? forget_bias cell_bias output_bias "
     "projection? "
     "projection_bias? output_state cell_state normalization?*",
     "output", "UnidirectionalSequenceLSTM",
     "An LSTM over a whole sequence, which keeps its state from one run to the next."},
    {"LSTM", Layer, "inputs*", "outputs*", "LSTM", "One step of an LSTM."},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", Layer, "inputs*", "outputs*", "BidirectionalSequenceLSTM",
     "An LSTM in each direction."},
    {"SVDF", Layer, "input feature_weights time_weights bias? state", "output", "SVDF",
     "A low-rank filter over features and time."},
    {"AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", Pooling, "input", "output", "Pool2D",
     "Sums up each window of an image."},
    {"MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL", Pooling, "input axes", "output", "Reducer",
     "Reduces along axes."},
    {"ARG_MAX", Pooling, "input axis", "output", "ArgMax", "The index of the largest element along an axis."},
    {"ARG_MIN", Pooling, "input axis", "output", "ArgMin", "The index of the smallest element along an axis."},
    {"TOPK_V2", Pooling, "input k", "values indices", "", "The largest elements along the last axis."},
    {"RESIZE_BILINEAR", Pooling, "input size", "output", "ResizeBilinear", "Resizes images by interpolation."},
    {"RESIZE_NEAREST_NEIGHBOR", Pooling, "input size", "output", "ResizeNearestNeighbor",
     "Resizes images by repeating pixels."},
    {"L2_NORMALIZATION", Normalization, "input", "output", "L2Norm", "Gives the last axis a length of 1."},
    {"LOCAL_RESPONSE_NORMALIZATION", Normalization, "input", "output", "LocalResponseNormalization",
     "Divides by the energy of nearby channels."},
    {"RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH ELU HARD_SWISH LOG_SOFTMAX", Activation, "input", "output", "",
     "An activation function."},
    {"LEAKY_RELU", Activation, "input", "output", "LeakyRelu", "Multiplies negative numbers by alpha."},
    {"PRELU", Activation, "input alpha", "output", "", "Multiplies negative numbers by learned slopes."},
    {"GELU", Activation, "input", "output", "Gelu",
     "Weighs each number by the normal distribution's probability below it."},
    {"SOFTMAX", Activation, "input", "output", "Softmax",
     "Turns the last axis into probabilities, after multiplying by beta."},
    {"ADD", Arithmetic, "x y", "output", "Add", "Adds, with broadcasting."},
    {"SUB", Arithmetic, "x y", "output", "Sub", "Subtracts, with broadcasting."},
    {"MUL", Arithmetic, "x y", "output", "Mul", "Multiplies, with broadcasting."},
    {"DIV", Arithmetic, "x y", "output", "Div", "Divides, with broadcasting."},
    {"POW MAXIMUM MINIMUM SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL "
     "LOGICAL_AND LOGICAL_OR",
     Arithmetic, "x y", "output", "", "Combines two tensors element by element, with broadcasting."},
    {"ABS NEG EXP LOG SQRT RSQRT SQUARE SIN COS FLOOR CEIL ROUND SIGN LOGICAL_NOT ZEROS_LIKE", Arithmetic, "input",
     "output", "", "A function of each element."},
    {"ADD_N", Arithmetic, "inputs*", "output", "", "Adds any number of tensors."},
    {"SELECT SELECT_V2", Arithmetic, "condition x y", "output", "",
     "Takes from x where the condition holds, and else from y."},
    {"CUMSUM", Arithmetic, "input axis", "output", "Cumsum", "Running sums along an axis."},
    {"CAST", Other, "input", "output", "Cast", "Converts to the type of its output."},
    {"QUANTIZE DEQUANTIZE", Other, "input", "output", "",
     "Converts between codes and real numbers, by the scales of its values."},
    {"DENSIFY", Other, "input", "output", "", "Makes a sparse weight dense."},
    {"RESHAPE", Movement, "input shape?", "output", "Reshape", "Gives the same elements another shape."},
    {"SQUEEZE", Movement, "input", "output", "Squeeze", "Removes axes of length 1."},
    {"EXPAND_DIMS", Movement, "input axis", "output", "", "Inserts an axis of length 1."},
    {"TRANSPOSE", Movement, "input permutation", "output", "", "Reorders the axes."},
    {"CONCATENATION", Movement, "inputs*", "output", "Concatenation", "Joins along an axis."},
    {"PACK", Movement, "inputs*", "output", "Pack", "Stacks along a new axis."},
    {"UNPACK", Movement, "input", "outputs*", "Unpack", "Takes an axis apart."},
    {"SPLIT", Movement, "axis input", "outputs*", "Split", "Cuts into equal parts."},
    {"SPLIT_V", Movement, "input sizes axis", "outputs*", "SplitV", "Cuts into parts of given sizes."},
    {"SLICE", Movement, "input begin size", "output", "", "Takes a block."},
    {"STRIDED_SLICE", Movement, "input begin end strides", "output", "StridedSlice", "Indexes as NumPy does."},
    {"PAD PADV2", Movement, "input paddings value?", "output", "", "Pads with a constant."},
    {"MIRROR_PAD", Movement, "input paddings", "output", "MirrorPad", "Pads with a mirror image."},
    {"GATHER", Movement, "input indices", "output", "Gather", "Picks along an axis."},
    {"GATHER_ND", Movement, "input indices", "output", "", "Picks by tuples of indices."},
    {"TILE BROADCAST_TO", Movement, "input sizes", "output", "", "Repeats a tensor."},
    {"FILL", Movement, "shape value", "output", "", "A tensor of one number."},
    {"RANGE", Movement, "start limit delta", "output", "", "Counts from a start up to a limit."},
    {"ONE_HOT", Movement, "indices depth on off", "output", "OneHot", "Turns indices into rows with one mark each."},
    {"SHAPE", Movement, "input", "output", "Shape", "The dimensions of a tensor."},
    {"DEPTH_TO_SPACE", Movement, "input", "output", "DepthToSpace", "Spreads channels over blocks of pixels."},
    {"SPACE_TO_DEPTH", Movement, "input", "output", "SpaceToDepth", "Gathers blocks of pixels into channels."},
    {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", Movement, "input block margins", "output", "",
     "Moves interleaved pixels to the batch, or back."},
    {"IF", Control, "condition inputs?*", "outputs*", "If", "Runs one of two subgraphs."},
    {"WHILE", Control, "inputs*", "outputs*", "While", "Runs a subgraph for as long as another gives true."},
    {"CALL_ONCE", Control, "", "", "CallOnce",
     "Runs a subgraph in the first run only, which sets variables and tables up."},
    {"STABLEHLO_COMPOSITE", Control, "inputs*", "outputs*", "StablehloComposite",
     "A named operation, with a subgraph that says what it computes."},
    {"VAR_HANDLE", Other, "", "variable", "VarHandle", "Names a variable."},
    {"READ_VARIABLE", Other, "variable", "value", "", "Gives what a variable holds."},
    {"ASSIGN_VARIABLE", Other, "variable value", "", "", "Changes what a variable holds."},
});

std::string spellingOf(const flat::Layout* options) {
    std::string words;
    for (const flat::Field& field : options ? std::span(options->fields) : std::span<const flat::Field>()) {
        const bool isNumber = field.choices.empty() && field.type != "text" && field.type != "bytes";
        const char letter = namesSubgraph(field) ? 'g' : !isNumber ? 's' : field.type == "f32" ? 'f' : 'i';
        const bool hasDefault = !field.isVector && !namesSubgraph(field) && (isNumber || !field.choices.empty());
        words += text(" {}:{}", field.name, field.isVector ? static_cast<char>(std::toupper(letter)) : letter);
        if (hasDefault)
            words +=
                isNumber ? text("={}", field.fallback) : "=" + field.choices[static_cast<std::size_t>(field.fallback)];
    }
    return words;
}

} // namespace

const OperatorTable& operatorTable() {
    static const OperatorTable table = [] {
        std::deque<std::string> spellings;
        std::vector rows(std::from_range, operatorRows);
        for (OperatorTable::Row& row : rows)
            row.attributes = spellings.emplace_back(spellingOf(layouts().named(std::string(row.attributes))));
        return OperatorTable(rows);
    }();
    return table;
}

const flat::Layout* optionsOfType(const std::string& type) {
    for (const OperatorTable::Row& row : operatorRows)
        if (row.types.contains(type) && std::ranges::contains(split(row.types, ' '), type))
            return layouts().named(std::string(row.attributes));
    return nullptr;
}

bool namesSubgraph(const flat::Field& field) {
    return field.name.contains("subgraph");
}

Record stateTokenRecord() {
    static const Record token = recordOf(Json{{"state", true}});
    return token;
}

bool isStateToken(const Model& model, ValueId value) {
    return value && model.value(value).record == stateTokenRecord();
}

bool holdsCodes(ElementType element) {
    return element != ElementType::Bool && !isFloating(element) && bitsOf(element) > 0 && bitsOf(element) <= 16;
}

std::optional<Quantization> quantizationIn(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    if (!value.record.bytes().contains("quantization"))
        return std::nullopt;
    const Json tensor = jsonIn(value.record);
    const Json given = tensor.value("quantization", Json::object());
    const ElementType codes = value.weight ? value.weight->element : typeOfCode(tensor.value("type", 0)).element;
    if (elementTraitsOf(codes).kind != ElementTraits::Kind::Signed &&
        elementTraitsOf(codes).kind != ElementTraits::Kind::Unsigned)
        return std::nullopt;
    if (const Json blocks = given.value("details", Json::object());
        blocks.value("tag", 0) == 2 && blocks["fields"].is_object())
        for (const Annotation& annotation : model.graph(value.graph).annotations) {
            const auto weightAt = [&](std::size_t at) {
                const Value* mentioned =
                    at < annotation.mentions.size() ? model.find(annotation.mentions[at]) : nullptr;
                return mentioned ? mentioned->weight : nullptr;
            };
            if (annotation.subject == id && weightAt(0))
                return Quantization{codes, weightAt(0), weightAt(1), -1, blocks["fields"].value("block_size", 0)};
        }
    std::vector<double> scales;
    for (const Json& scale : flat::listIn(given, "scales"))
        scales.push_back(scale.get<float>());
    std::vector<std::int64_t> zeros = flat::listIn(given, "zero_points");
    if (scales.empty())
        return std::nullopt;
    zeros.resize(scales.size(), zeros.empty() ? 0 : zeros.front());
    const auto sizes = scales.size() == 1 ? std::vector<std::int64_t>() : std::vector{std::ssize(scales)};
    // Converters have given a bias the axis of its filter.
    const bool isList = value.weight && value.weight->sizes.size() == 1;
    return Quantization{codes, makeTensor(ElementType::Float32, sizes, scales), makeTensor(sizes, zeros),
                        isList ? 0 : given.value("axis", 0)};
}

} // namespace netwright::tflite_format
