#include "core/formats/onnx/weights_file.h"

namespace netwright::onnx_format {
namespace {

bool liesPackedInFile(const Tensor& tensor) {
    return tensor.encoding == Tensor::Encoding::Packed && tensor.data.file();
}

std::int64_t packedLengthOf(const Tensor& tensor) {
    return tensor.encoding == Tensor::Encoding::Packed ? tensor.data.size()
                                                       : packedBytes(tensor.element, tensor.elementCount());
}

std::pair<os::FileId, std::int64_t> startInFile(const Tensor* tensor) {
    return {liesPackedInFile(*tensor) ? tensor->data.file()->id() : os::FileId{}, tensor->data.offset()};
}

} // namespace

WeightsFile::WeightsFile(std::span<const Tensor* const> tensors) {
    std::vector<const Tensor*> byStart(std::from_range, tensors);
    std::ranges::stable_sort(byStart, {}, startInFile);
    std::unordered_map<const Tensor*, std::size_t> blockOf;
    for (const Tensor* tensor : byStart) {
        const auto [file, start] = startInFile(tensor);
        const Tensor* before = m_blocks.empty() ? nullptr : m_blocks.back().first;
        const bool overlaps = before && liesPackedInFile(*tensor) && startInFile(before).first == file &&
                              start < before->data.offset() + m_blocks.back().length;
        if (!overlaps)
            m_blocks.push_back({tensor});
        Block& block = m_blocks.back();
        block.length = std::max(block.length, start - block.first->data.offset() + packedLengthOf(*tensor));
        blockOf[tensor] = m_blocks.size() - 1;
    }

    std::int64_t size = 0;
    for (const Tensor* tensor : tensors) {
        Block& block = m_blocks[blockOf.at(tensor)];
        if (!block.offset) {
            // Runtimes map large weights into memory, which needs offsets on a page or, on Windows, 64 KiB.
            const std::int64_t alignment = block.length >= 1 << 20 ? 1 << 16 : 64;
            block.offset = (size + alignment - 1) / alignment * alignment;
            size = *block.offset + block.length;
        }
        m_ranges[tensor] = {*block.offset + tensor->data.offset() - block.first->data.offset(),
                            packedLengthOf(*tensor)};
    }
    std::ranges::sort(m_blocks, {}, [](const Block& block) { return std::pair(*block.offset, block.length); });
}

const WeightsFile::Range* WeightsFile::find(const Tensor& tensor) const {
    const auto found = m_ranges.find(&tensor);
    return found == m_ranges.end() ? nullptr : &found->second;
}

void WeightsFile::write(const Sink& sink) const {
    std::int64_t written = 0;
    for (const auto& [tensor, length, offset] : m_blocks) {
        sink(std::string(static_cast<std::size_t>(*offset - written), '\0'));
        const Blob data = liesPackedInFile(*tensor) ? Blob(tensor->data.file(), tensor->data.offset(), length)
                          : tensor->encoding == Tensor::Encoding::Packed && tensor->fault.empty()
                              ? tensor->data
                              : Blob(tensor->packed());
        if (data.size() != length)
            refuse("A weight of shape {} has the wrong amount of data.", describe(*tensor->type().shape));
        data.stream(sink);
        written = *offset + length;
    }
}

} // namespace netwright::onnx_format
