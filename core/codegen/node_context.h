#pragma once

#include "core/codegen/scope.h"

namespace netwright::codegen {

/// One node, as the rule for its operator sees it. It notes the attributes that the rule has looked at, since any other
/// would be ignored.
class NodeContext {
public:
    NodeContext(Scope& scope, NodeId id);

    const std::string& op() const { return m_node.op.type; }
    const Node& node() const { return m_node; }
    const Model& model() const { return m_source.model(); }
    std::int64_t opset() const { return m_note.opset; }
    Scope& scope() const { return m_scope; }
    const std::string& device() const { return m_device; }

    std::size_t count() const { return m_node.inputs.size(); }
    bool has(std::size_t slot) const { return slot < count() && m_node.inputs[slot]; }
    /// Whether an output is read.
    bool wants(std::size_t slot) const;
    const Type& type(std::size_t slot) const { return m_source.typeOf(input(slot)); }
    ElementType element(std::size_t slot = 0) const { return type(slot).element; }
    const Type& resultType() const { return m_source.typeOf(m_node.outputs.at(0)); }
    std::optional<std::int64_t> rank(std::size_t slot = 0) const;
    /// Refuses if it is not known.
    std::int64_t knownRank(std::size_t slot = 0) const;
    std::optional<std::int64_t> size(std::size_t slot, std::int64_t axis) const;

    Term term(std::size_t slot);
    /// As a tensor that an attribute may follow.
    std::string x(std::size_t slot = 0);
    /// "name=tensor", or nothing for an input that is left out.
    std::string optional(std::string_view name, std::size_t slot);
    /// As a Python number, if it is one that broadcasts like the tensor against one of this rank.
    std::optional<std::string> literal(std::size_t slot, std::optional<std::int64_t> against = 0);
    /// As a Python number, whatever that takes.
    std::string scalar(std::size_t slot);
    std::optional<std::vector<double>> numbers(std::size_t slot) const;
    /// A list of integers from an input or else an attribute. It has no items if even their number is not known.
    struct List {
        std::string code;
        std::optional<Ints> items;
        /// It comes from a tensor's data, and may hold anything.
        bool isData = false;
        std::optional<Integers> numbers() const;
    };
    std::optional<List> list(std::size_t slot, std::string_view name = {});
    /// Null unless it is a weight or a constant.
    TensorPtr stored(std::size_t slot) const;
    Holding holding(std::string name, std::size_t slot, bool isLearnt = true) const;

    bool hasAttribute(std::string_view name) { return attribute(name) != nullptr; }
    const AttributeValue* attribute(std::string_view name);
    std::int64_t integer(std::string_view name, std::int64_t otherwise = 0);
    bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise ? 1 : 0) != 0; }
    double real(std::string_view name, double otherwise = 0);
    Integers integers(std::string_view name, const Integers& otherwise = {});
    /// One of some words with bars between them, the first being the default. Refuses another.
    std::string choice(std::string_view name, std::string_view choices);

    /// Fills in a pattern: {0} is an input, {alpha=0.5} an attribute with its default, and {mode=a|b} a choice.
    std::string fill(std::string_view pattern);
    std::string deviceArgument() { return m_scope.deviceArgument(m_device); }
    /// Returns the code that calls it.
    std::string addModule(const std::string& type, Codes arguments, const std::vector<Holding>& holdings);
    /// A statement on the way to the result. Returns its variable.
    std::string assign(const std::string& suffix, const std::string& code);
    void write(std::string code);

    void give(const std::string& code, std::size_t slot = 0);
    /// Unpacks code into the first so many outputs.
    void giveAll(const std::string& code, std::size_t results);
    /// The result is this term, with no statement unless it is long.
    void giveTerm(Term result, std::size_t slot = 0);
    /// Refuses if the rule has ignored an attribute, or an output that is read.
    void checkDone() const;

private:
    ValueId input(std::size_t slot) const;
    std::string variableFor(std::size_t slot);
    std::string chained(const std::string& code);

    Scope& m_scope;
    const Source& m_source;
    const Node& m_node;
    const Source::Note& m_note;
    std::string m_device;
    std::vector<NodeId> m_folded;
    std::set<std::string, std::less<>> m_seen;
    std::set<std::size_t> m_given;
};

/// Each returns false for an operator that is not its own.
bool foldSizes(NodeContext& context);
bool writeElementwise(NodeContext& context);
bool writeReduction(NodeContext& context);
bool writeMovement(NodeContext& context);
bool writeLayer(NodeContext& context);
bool writeWindow(NodeContext& context);
bool writeRecurrent(NodeContext& context);
bool writeRandom(NodeContext& context);
/// ONNX Runtime's own operators.
bool writeContrib(NodeContext& context);
/// `writeBody` writes the nodes of a graph.
bool writeControl(NodeContext& context, const std::function<void(GraphId)>& writeBody);

using Rules = std::map<std::string, void (*)(NodeContext&)>;
/// Operators that are one pattern, for NodeContext::fill().
using Patterns = std::map<std::string, std::string_view>;
bool applyRule(NodeContext& context, const Rules& rules, const Patterns& patterns = {});

/// "x[:, 1]", with the index at an axis.
std::string indexed(const std::string& x, std::int64_t axis, std::optional<std::int64_t> rank,
                    const std::string& index);

} // namespace netwright::codegen
