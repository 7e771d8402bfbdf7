#pragma once

#include "core/formats/format.h"
#include "core/formats/listing.h"
#include "core/graph/dialect.h"

/// These refuse what the format cannot express.
namespace netwright::paddle_format {

FilePlan planProgram(const SaveRequest& request);
void checkProgram(const Model& model);
std::vector<Listed> listProgram(const Model& model);

FilePlan planPir(const SaveRequest& request);
void checkPir(const Model& before, const Model& after);
std::vector<Listed> listPir(const Model& model);

} // namespace netwright::paddle_format
