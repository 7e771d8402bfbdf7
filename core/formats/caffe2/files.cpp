#include "core/formats/caffe2/files.h"

#include "core/base/error.h"
#include "core/formats/caffe2/caffe2.h"

#include <algorithm>

namespace netwright::caffe2_format {
namespace {

void useNewFieldNames(Net& net) {
    const auto renew = [](auto& holder) {
        if (holder.device_option().has_cuda_gpu_id()) {
            holder.mutable_device_option()->set_device_id(holder.device_option().cuda_gpu_id());
            holder.mutable_device_option()->clear_cuda_gpu_id();
        }
    };
    renew(net);
    for (Op& op : *net.mutable_op()) {
        renew(op);
        for (Arg& argument : *op.mutable_arg()) {
            if (argument.has_n())
                useNewFieldNames(*argument.mutable_n());
            std::ranges::for_each(*argument.mutable_nets(), useNewFieldNames);
        }
    }
}

} // namespace

bool recognises(std::string_view start) {
    if (!looksLikeText(start)) {
        // An ONNX model has a number in field 1, and in field 2 a name, not a message that starts with field 1 or 2.
        const std::size_t inner =
            std::ranges::find_if(start.substr(1), [](char byte) { return (byte & 0x80) == 0; }) - start.begin() + 1;
        return start.starts_with('\x0a') || (start.starts_with('\x12') && inner < start.size() &&
                                             (start[inner] == '\x0a' || start[inner] == '\x12'));
    }
    // No field at the top of an ONNX model has one of these names.
    return startsWithFieldOf(*Net::descriptor(), start);
}

Net readNet(const SourceFile& file) {
    Net net;
    readMessage(file, "a Caffe2 net", *Net::descriptor()->FindFieldByName("op"), net);
    if (std::ranges::any_of(net.op(), [](const Op& op) { return op.type().empty(); }))
        refuse("'{}' has an operator with no type: it is damaged, or not a Caffe2 net.", file.path().string());
    return net;
}

std::string bytesFor(Net net, const Path& target) {
    if (lowercase(target.extension().string()) == ".onnx")
        refuse("A Caffe2 model is saved as .pb or .pbtxt. To get ONNX, convert it.");
    if (net.ByteSizeLong() > INT32_MAX)
        refuse("The net holds over 2 GB, which Caffe2 cannot store.");
    if (namesProtoText(target))
        return textOf(net);
    useNewFieldNames(net);
    return net.SerializeAsString();
}

std::vector<Path> initPathsFor(const Path& net) {
    const std::string stem = net.stem().string();
    const std::size_t word = stem.rfind("predict");
    const std::string name = word != std::string::npos ? std::string(stem).replace(word, 7, "init")
                             : stem.ends_with("_net")  ? stem.substr(0, stem.size() - 3) + "init_net"
                                                       : stem + "_init";
    const Path own = net.parent_path() / (name + net.extension().string());
    return {own, net.parent_path() / (name + ".pb"), net.parent_path() / (name + ".pbtxt")};
}

Path findInitNet(const Path& net) {
    std::error_code ignored;
    for (const Path& path : initPathsFor(net))
        if (std::filesystem::exists(path, ignored))
            return path;
    return {};
}

Arg argumentFor(const Attribute& attribute) {
    if (!attribute.record.empty())
        return restored<Arg>(attribute.record);
    Arg argument;
    argument.set_name(attribute.name);
    const AttributeKind kind = kindOf(attribute.value);
    if (!itemsOf<TensorPtr>(attribute.value).empty() || !itemsOf<Type>(attribute.value).empty() ||
        !itemsOf<GraphId>(attribute.value).empty())
        refuse("The argument '{}' is {}, which cannot be written to a Caffe2 net.", attribute.name, describe(kind));
    for (const std::int64_t integer : itemsOf<std::int64_t>(attribute.value))
        kind == AttributeKind::Integer ? argument.set_i(integer) : argument.add_ints(integer);
    for (const double real : itemsOf<double>(attribute.value))
        kind == AttributeKind::Real ? argument.set_f(static_cast<float>(real))
                                    : argument.add_floats(static_cast<float>(real));
    for (const std::string& string : itemsOf<std::string>(attribute.value))
        kind == AttributeKind::Text ? argument.set_s(string) : argument.add_strings(string);
    return argument;
}

} // namespace netwright::caffe2_format
