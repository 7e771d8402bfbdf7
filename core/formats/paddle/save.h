#pragma once

#include "core/formats/listing.h"
#include "core/graph/dialect.h"

/// These refuse what the format cannot express.
namespace netwright::paddle_format {

void saveProgram(const Model& model, const Path& target, const std::stop_token& stop);
void checkProgram(const Model& model);
std::vector<Listed> listProgram(const Model& model);

void savePir(const Model& model, const Path& target, const std::stop_token& stop);
void checkPir(const Model& before, const Model& after);
std::vector<Listed> listPir(const Model& model);

} // namespace netwright::paddle_format
