#pragma once

#include "core/graph/model.h"
#include "core/graph/names.h"

#include <unordered_map>

/// For formats whose names are variables, or blobs, that nodes overwrite. In the graph each write is a value of its
/// own, called "blob~2" by its version.
namespace netwright {

/// Without a version, the blob's own name, unless that would read as one with a version.
std::string versionedName(const std::string& blob, std::optional<int> version);
std::string blobOf(const std::string& name);

/// Makes the values of a model that is being read.
class BlobVersions {
public:
    explicit BlobVersions(Model& model) : m_model(model) {}

    ValueId add(GraphId graph, const std::string& blob);
    std::span<const ValueId> of(const std::string& blob) const { return m_versions.at(blob); }
    /// Once the ports are set: the plain name goes to the version that the world outside knows, and to the only one.
    void dropNeedless();

private:
    Model& m_model;
    std::unordered_map<std::string, std::vector<ValueId>> m_versions;
};

struct BlobRules {
    /// Whether a node may write an output over an input.
    std::function<bool(const Node&, std::size_t input, std::size_t output)> mayOverwrite;
    /// Whether it refers to its inputs and outputs by name in other places too, so that they must keep their blobs.
    std::function<bool(const Node&)> needsItsNames;
};

/// A blob for each value of a graph, such that running the nodes in their order computes what the graph says: no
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
    /// For a body that shares the blobs around it. `bound` has those of its ports, and of what it captures.
    BlobPlan(const Model& model, GraphId body, std::unordered_map<ValueId, std::string> bound, const BlobRules& rules,
             const BlobPlan& outer);

    const std::string& blobWritten(ValueId value) const { return m_blobs.at(value); }
    /// By the node at a position. The graph's outputs are read after the last.
    const std::string& blobRead(ValueId value, std::size_t position) const;
    /// By ascending position.
    std::span<const Copy> copies() const { return m_copies; }

private:
    const std::string& rename(ValueId value);
    void nameValues(const Model& model, const Graph& graph);
    void separatePorts(const Model& model, std::span<const ValueId> side);
    void avoidClashes(const Model& model, GraphId id, std::span<const ValueId> given, const BlobRules& rules);

    std::shared_ptr<Names> m_names;
    std::unordered_map<ValueId, std::string> m_blobs;
    std::vector<Copy> m_copies;
    std::unordered_map<ValueId, std::size_t> m_copyOf;
};

} // namespace netwright
