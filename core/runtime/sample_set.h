#pragma once

#include "core/runtime/input_source.h"

namespace netwright {

/// What it takes to make inputs of samples, beyond their files.
struct SampleReading {
    ImageDecoder images{[](const Path&) { return false; }};
    PictureOptions picture;
};

/// The user's inputs for many runs: a folder with an array file or a picture for each, or one .npz file whose first
/// axis counts them. A folder's files are read when they are asked for.
class SampleSet {
public:
    /// `choices` give the options for pictures, and the inputs that are the same in all. Refuses a path with no
    /// samples.
    SampleSet(const Model& model, const Path& path, InputChoices choices, const ImageDecoder& images);

    std::int64_t size() const { return m_size; }
    InputPlan planOf(std::int64_t sample) const;
    /// A file's name, or "sample 3".
    std::string nameOf(std::int64_t sample) const;

private:
    const Model& m_model;
    InputChoices m_choices;
    const ImageDecoder& m_images;
    std::vector<Path> m_files;
    NamedData m_stacked;
    std::int64_t m_size = 0;
};

} // namespace netwright
