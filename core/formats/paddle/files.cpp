#include "core/formats/paddle/files.h"

#include "core/base/error.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/read.h"
#include "core/formats/proto/proto_file.h"

#include <algorithm>

namespace netwright::paddle_format {
namespace {

void useOldFieldNames(Content& content) {
    const auto renew = [](Sequences& sequences) {
        if (sequences.has_legacy_lod_level())
            sequences.set_lod_level(sequences.legacy_lod_level());
        sequences.clear_legacy_lod_level();
    };
    if (content.has_dense_tensor())
        *content.mutable_lod_tensor() = content.dense_tensor();
    content.clear_dense_tensor();
    if (content.has_lod_tensor())
        renew(*content.mutable_lod_tensor());
    if (content.has_tensor_array())
        renew(*content.mutable_tensor_array());
    if (content.has_reader()) {
        Content::Batches& batches = *content.mutable_reader();
        batches.mutable_lod_tensor()->MergeFrom(batches.dense_tensor());
        batches.clear_dense_tensor();
        std::ranges::for_each(*batches.mutable_lod_tensor(), renew);
    }
}

} // namespace

bool recognises(std::string_view start) {
    using namespace std::string_view_literals;
    // After a length, block 0 says that its parent is -1.
    constexpr std::string_view firstBlock = "\x08\x00\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"sv;
    if (looksLikeText(start))
        return startsWithFieldOf(*Program::descriptor(), start);
    return start.starts_with('\x0a') && start.substr(0, 6 + firstBlock.size()).contains(firstBlock);
}

Program readProgram(const SourceFile& file) {
    Program program;
    readMessage(file, "a Paddle program", *Block::descriptor()->FindFieldByName("ops"), program);
    if (program.blocks().empty())
        refuse("'{}' holds no blocks: it is truncated, or not a Paddle program.", file.path().string());
    for (int position = 0; Block& block : *program.mutable_blocks()) {
        if (block.idx() != position++ || std::ranges::any_of(block.ops(), &std::string::empty, &Op::type))
            refuse("'{}' is damaged: block {} has another number, or an operator with no type.", file.path().string(),
                   position - 1);
        for (Variable& variable : *block.mutable_vars())
            if (variable.has_type())
                useOldFieldNames(*variable.mutable_type());
    }
    return program;
}

std::string bytesFor(Program program, const Path& target) {
    if (const std::string extension = lowercase(target.extension().string());
        extension == ".onnx" || extension == ".json")
        refuse("This Paddle program is saved as .pdmodel or .pbtxt. To get ONNX, convert it.");
    if (program.ByteSizeLong() > INT32_MAX)
        refuse("The program holds over 2 GB, which Paddle cannot store.");
    if (!namesProtoText(target))
        return program.SerializeAsString();
    // Paddle's text has no names for them.
    program.clear_retired_version();
    program.clear_retired_compatibility();
    return textOf(program);
}

} // namespace netwright::paddle_format
