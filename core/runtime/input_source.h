#pragma once

#include "core/runtime/pictures.h"
#include "core/runtime/sample_inputs.h"
#include "core/runtime/steps.h"
#include "core/runtime/trace.h"

namespace netwright {

/// What the user gives for one value: the path of an array or a picture, or the elements themselves.
struct InputSource {
    std::string typed;
    PictureOptions picture;

    bool operator==(const InputSource&) const = default;
};

/// The core reads no image formats itself.
struct ImageDecoder {
    /// By the file's content.
    bool (*recognises)(const Path& path) = nullptr;
    Pixels (*decode)(const Path& path, std::int64_t width, std::int64_t height, PictureOptions::Fit fit) = nullptr;
};

/// The data for a value of this name and type. A picture is scaled to the `usual` sizes.
Datum readSource(const InputSource& source, const std::string& name, const Type& type,
                 const std::vector<std::int64_t>& usual, const ImageDecoder& images);

/// What is to take the place of a value. Its type and sizes come from the trace or, if that did not get there, from
/// inference.
Datum readOverride(const Trace& trace, ValueId value, const std::variant<InputSource, Datum>& data,
                   const ImageDecoder& images, const When& when = {});

/// All that the user has said about the inputs, before any file is read.
struct InputChoices {
    /// Files of arrays that go by their names, or else by position. A picture goes by position.
    std::vector<std::string> files;
    PictureOptions picture;
    /// By the input's name. These come before the files.
    std::map<std::string, InputSource> sources;
    SizeValues sizes;
    std::uint64_t seed = 0;
    bool generatesRest = true;
    StepPlan steps;

    bool operator==(const InputChoices&) const = default;
};

InputPlan readChoices(const Model& model, const InputChoices& choices, const ImageDecoder& images);

} // namespace netwright
