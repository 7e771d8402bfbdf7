#pragma once

#include "core/analysis/version.h"
#include "core/graph/abilities.h"

namespace netwright {

/// A search for nodes: words that must all hold, in any case. `*` stands for anything and `a|b` for either.
///
///     attn                 part of the node's name, its operator or the name of an output or weight
///     op:Conv|Gemm         the operator
///     name:*proj*          the node's whole name
///     value:logits         the whole name of a value that it reads or makes
///     scope:layer1         one of the modules that it lies in, or a path of them
///     type:float16         an output's element type
///     shape:*x56x56        an output's shape
///     role:backward        what it does in training: forward, backward or optimizer
///     kernel_shape=3,3     an attribute's value
///     -op:Constant         the opposite of any of these
class Query {
public:
    explicit Query(std::string_view source);

    bool empty() const { return m_terms.empty(); }
    bool matches(const Version& version, NodeId node) const;
    /// For an input, which has no node to be found by.
    bool matches(const Version& version, ValueId value) const;

private:
    enum class Field { Anything, Operator, Name, Value, Scope, Element, Sizes, Role, Attribute };
    struct Term {
        Field field = Field::Anything;
        std::string attribute;
        std::vector<std::string> patterns;
        bool negated = false;

        bool accepts(std::string_view subject) const;
        bool acceptsValue(const Version& version, ValueId value) const;
        bool acceptsNode(const Version& version, const Node& node) const;
    };

    static Term parseTerm(std::string word);

    std::vector<Term> m_terms;
};

/// A node, or else an input.
struct Match {
    GraphId graph;
    NodeId node;
    ValueId value;
};

/// In the file's order: the main graph first, then bodies and functions.
std::vector<Match> search(const Version& version, const Query& query, const std::stop_token& stop = {});

} // namespace netwright
