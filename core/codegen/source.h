#pragma once

#include "core/codegen/pytorch.h"

namespace netwright::codegen {

/// An ONNX model that is ready to be written: in the chosen order, with its functions expanded and its layers fused.
struct Source {
    /// A group or a call of a function, which becomes an instance of a class.
    struct Part {
        std::string name;
        /// Empty for a group.
        std::string function;
        std::uint64_t likeness = 0;
    };
    struct Note {
        /// The nodes of the user's model that it stands for.
        std::vector<NodeId> origins;
        /// The parts around it, outermost first.
        std::vector<int> path;
        /// The modules that it was exported from.
        std::vector<std::string> scope;
        /// For its result and its module.
        std::string name;
        /// Empty if it runs wherever its inputs are.
        std::string device;
        std::int64_t opset = 0;
        /// False for a constant, a mere alias, or arithmetic on sizes.
        bool isStatement = true;
    };

    Version version;
    std::vector<Part> parts;
    /// By node id.
    std::vector<Note> notes;

    const Model& model() const { return version.model; }
    const Type& typeOf(ValueId value) const { return version.analysis.typeOf(value); }
    const Note& noteOf(NodeId node) const { return notes.at(node.index); }
    /// For the variable that holds a value.
    std::string nameOf(ValueId value) const;
    /// Adds a node with a copy of a note. It goes last.
    NodeId add(Node node, Note note);
};

Source prepare(const Version& version, const ExportRequest& request, const std::stop_token& stop);

/// The stages of that.
void expandFunctions(Source& source, const std::stop_token& stop);
void fuseLayers(Source& source);
void nameNodes(Source& source);
void tidyParts(Source& source);

/// What fuseLayers() makes of a product with a weight. It takes x, the weight and perhaps a bias, and has the attribute
/// "transposed" if the weight has its inputs first.
Operator linearOperator();

/// Whether a stored value is learnt, where no layer says so.
bool isTrainable(const Model& model, ValueId value);

/// "layers.3" has the stem "layers." and the number 3.
std::pair<std::string, std::optional<std::int64_t>> splitNumber(const std::string& name);

/// The nodes of a graph in the order asked for.
std::vector<NodeId> orderOf(const Version& version, GraphId graph, const ExportRequest& request,
                            const std::stop_token& stop);

} // namespace netwright::codegen
