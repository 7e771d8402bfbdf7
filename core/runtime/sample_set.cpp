#include "core/runtime/sample_set.h"

#include <ranges>

namespace netwright {
namespace {

bool isSample(const Path& path, const ImageDecoder& images) {
    const std::string extension = lowercase(path.extension().string());
    // A Mac leaves a hidden file of attributes beside each file, with the same extension.
    return !path.filename().string().starts_with('.') &&
           (extension == ".npz" || extension == ".npy" || std::filesystem::exists(path / "input_0.pb") ||
            images.recognises(path));
}

} // namespace

SampleSet::SampleSet(const Model& model, const Path& path, InputChoices choices, const ImageDecoder& images)
    : m_model(model), m_choices(std::move(choices)), m_images(images) {
    if (!std::filesystem::exists(path))
        refuse("The samples '{}' do not exist.", path.string());
    if (std::filesystem::is_directory(path)) {
        for (const auto& entry : std::filesystem::directory_iterator(path))
            if (isSample(entry.path(), images))
                m_files.push_back(entry.path());
        std::ranges::sort(m_files);
        m_size = std::ssize(m_files);
    } else {
        m_stacked = readData(path);
        for (const auto& [name, datum] : m_stacked) {
            const std::int64_t rows = datum.tensor && !datum.tensor->sizes.empty() ? datum.tensor->sizes.front() : 0;
            if (&datum != &m_stacked.front().second && rows != m_size)
                refuse("In '{}', the first axis counts the samples, but '{}' has {} and '{}' has {}.", path.string(),
                       m_stacked.front().first, m_size, name, rows);
            m_size = rows;
        }
    }
    if (m_size == 0)
        refuse("There are no samples in '{}'. Give a folder of .npz files or images, or one .npz file whose first "
               "axis counts them.",
               path.string());
}

InputPlan SampleSet::planOf(std::int64_t sample) const {
    InputChoices choices = m_choices;
    if (!m_files.empty())
        choices.files.push_back(m_files.at(sample).string());
    InputPlan plan = readChoices(m_model, choices, m_images);
    const std::vector<ValueId> inputs = fedInputs(m_model, m_model.root);
    for (const auto& [position, entry] : std::views::enumerate(m_stacked)) {
        const auto& [name, datum] = entry;
        auto input = std::ranges::find(inputs, name, [this](ValueId id) { return m_model.value(id).name; });
        input = input == inputs.end() && position < std::ssize(inputs) ? inputs.begin() + position : input;
        Tensor row = *rowOf(datum.tensor, sample);
        // The first axis may be the batch.
        if (input != inputs.end() && m_model.value(*input).declared.shape.value_or(Shape{}).size() > row.sizes.size())
            row.sizes.insert(row.sizes.begin(), 1);
        plan.given.emplace_back(name, Datum::of(std::make_shared<const Tensor>(std::move(row))));
    }
    return plan;
}

std::string SampleSet::nameOf(std::int64_t sample) const {
    return m_files.empty() ? text("sample {}", sample + 1) : "'" + m_files.at(sample).filename().string() + "'";
}

} // namespace netwright
