#pragma once

#include "core/analysis/idioms/operation.h"

#include <array>

namespace netwright {

/// A formula that a value may be computed by. The operands of sums and products match in either order.
struct Expression {
    /// The parts that a match remembers. Each stands for one value wherever it occurs.
    enum class Name { None, Input, Mean, Centred, Variance, Epsilon, Inverse, Scale, Bias };
    static constexpr std::size_t nameCount = static_cast<std::size_t>(Name::Bias) + 1;

    enum class Kind {
        Anything,
        Stored,
        /// A stored scalar, of any value unless `number` gives one.
        Scalar,
        /// A node, whose first inputs are the operands.
        Applied,
        /// The first of the operands that matches.
        Either,
    };

    Kind kind = Kind::Anything;
    Operation operation = Operation::Other;
    std::vector<Expression> operands;
    std::optional<double> number;
    Name name = Name::None;
};

struct ExpressionMatch {
    /// The one that gives the result comes first.
    std::vector<NodeId> nodes;
    std::array<ValueId, Expression::nameCount> named;

    ValueId operator[](Expression::Name name) const { return named[static_cast<std::size_t>(name)]; }
};

/// Matches only if nothing else reads the values inside, so that one node could replace all of its nodes.
std::optional<ExpressionMatch> matchExpression(const Model& model, const Expression& expression, ValueId result);

/// The number in a stored scalar, or in a list of one.
std::optional<double> storedScalar(const Model& model, ValueId value);

} // namespace netwright
