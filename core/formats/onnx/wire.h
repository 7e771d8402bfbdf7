#pragma once

#include "core/files/blob.h"

#include <optional>
#include <stop_token>
#include <vector>

/// Protobuf wants a whole message in memory and stops at 2 GB. So protobuf only ever sees a lean model, in which the
/// data of a tensor is a short marker in its raw_data field, and the functions here move the data around it.
namespace netwright::onnx_format {

struct Payload {
    /// The field of TensorProto that the bytes belong in.
    int field = 0;
    Blob bytes;
};

class Payloads {
public:
    Payloads();

    /// Returns the marker that stands for it.
    std::string add(Payload payload);
    /// Null if these bytes are not a marker.
    const Payload* find(std::string_view marker) const;
    bool mayHoldMarker(std::string_view bytes) const { return bytes.contains(m_key); }

private:
    /// Random, so that no file can hold a marker by chance or design.
    std::string m_key;
    std::vector<Payload> m_payloads;
};

/// The lean form of a binary model: its large tensors' data stays on disk, noted in `payloads`.
std::string skim(const SourceFilePtr& file, Payloads& payloads, const std::stop_token& stop);

/// The whole form of a lean model, as pieces to write one after another.
std::vector<Blob> splice(std::string_view lean, const Payloads& payloads);

} // namespace netwright::onnx_format
