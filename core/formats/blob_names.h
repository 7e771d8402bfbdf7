#pragma once

#include "core/graph/model.h"

#include <unordered_map>

/// For formats whose names are variables, or blobs, that nodes overwrite. In the graph each write is a value of its
/// own, called "blob~2" by its version.
namespace netwright {

/// Without a version, the blob's own name, unless that would read as one with a version.
std::string versionedName(const std::string& blob, std::optional<int> version);
std::string blobOf(const std::string& name);

struct BlobRules {
    /// Whether a node may write an output over an input.
    std::function<bool(const Node&, std::size_t input, std::size_t output)> mayOverwrite;
    /// Whether it refers to its inputs and outputs by name in other places too, so that they must keep their blobs.
    std::function<bool(const Node&)> needsItsNames;
};

/// A blob for each value of the main graph, such that running the nodes in their order computes what the graph says: no
/// write lands between another value's write and its reads.
class BlobPlan {
public:
    /// A value that is set aside just before a node overwrites it, because neither can take another name.
    struct Copy {
        ValueId value;
        /// Positions of nodes. One that updates the value in place still reads the original.
        std::size_t before = 0;
        std::size_t firstReader = 0;
        std::string to;
    };

    /// Refuses an order that no naming can save.
    BlobPlan(const Model& model, const BlobRules& rules);

    const std::string& blobWritten(ValueId value) const { return m_blobs.at(value); }
    /// By the node at a position. The graph's outputs are read after the last.
    const std::string& blobRead(ValueId value, std::size_t position) const;
    /// By ascending position.
    std::span<const Copy> copies() const { return m_copies; }

private:
    std::unordered_map<ValueId, std::string> m_blobs;
    std::vector<Copy> m_copies;
    std::unordered_map<ValueId, std::size_t> m_copyOf;
};

} // namespace netwright
