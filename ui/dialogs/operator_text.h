#pragma once

#include "core/analysis/inference/operators.h"

#include <QString>

/// How operators are found and described, wherever one is chosen.
namespace netwright {

/// Best first. Those of newer opsets are among them.
std::vector<const Schema*> operatorsMatching(const Operators& operators, const QString& typed);
QString signatureOf(const Schema& schema);
QString firstSentenceOf(const Schema& schema);
bool canBeTyped(AttributeKind kind);

} // namespace netwright
