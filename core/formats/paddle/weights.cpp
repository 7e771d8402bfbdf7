#include "core/formats/paddle/weights.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/companions.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/types.h"
#include "core/formats/saving.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

namespace netwright::paddle_format {
namespace {

namespace fs = std::filesystem;

template <class Number>
std::string bytesOf(Number number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
    return {bytes.begin(), bytes.end()};
}

class RecordReader {
public:
    RecordReader(SourceFilePtr file, std::string location) : m_file(std::move(file)), m_location(std::move(location)) {}

    std::vector<Tensor> readAll() {
        std::vector<Tensor> tensors;
        while (m_offset < m_file->size())
            tensors.push_back(next());
        if (tensors.empty())
            refuse("The weights file '{}' is empty.", m_location);
        return tensors;
    }

private:
    Blob take(std::uint64_t length) {
        if (std::cmp_greater(length, m_file->size() - m_offset))
            throw Refusal(explainShortFile(*m_file, m_location));
        const auto size = static_cast<std::int64_t>(length);
        return {m_file, std::exchange(m_offset, m_offset + size), size};
    }

    template <class Number>
    Number takeNumber() {
        std::array<char, sizeof(Number)> bytes{};
        std::ranges::copy(take(bytes.size()).read(), bytes.begin());
        return std::bit_cast<Number>(bytes);
    }

    Tensor next() {
        const std::int64_t start = m_offset;
        const bool versionFits = takeNumber<std::uint32_t>() == 0;
        for (auto levels = takeNumber<std::uint64_t>(); levels > 0; --levels)
            take(takeNumber<std::uint64_t>());
        const std::string offsets = m_file->read(start, m_offset - start);
        Layout layout;
        if (takeNumber<std::uint32_t>() != 0 || !versionFits ||
            !layout.ParseFromString(take(takeNumber<std::uint32_t>()).read()) || !layout.has_data_type() ||
            elementOf(layout.data_type()) == ElementType::Unknown ||
            std::ranges::any_of(layout.dims(), [](std::int64_t size) { return size < 0; }))
            refuse("The weights file '{}' is damaged at byte {}, or is not Paddle's.", m_location, grouped(start));
        Tensor tensor{elementOf(layout.data_type()), {layout.dims().begin(), layout.dims().end()}};
        tensor.data = take(packedBytes(tensor.element, tensor.elementCount()));
        // Sequence offsets, which a weight seldom has.
        tensor.record = offsets.size() > 12 ? Record(offsets) : Record();
        return tensor;
    }

    SourceFilePtr m_file;
    std::string m_location;
    std::int64_t m_offset = 0;
};

std::vector<Tensor> readRecords(const Path& program, const std::string& location) {
    const auto file = openCompanion(program, location);
    if (!file)
        throw Refusal(file.error());
    return RecordReader(*file, location).readAll();
}

void checkCount(std::size_t held, std::size_t wanted, const std::string& location) {
    if (held != wanted)
        refuse("The weights file '{}' holds {}, and the program has {}.", location,
               counted(static_cast<std::int64_t>(held), "tensor"), wanted);
}

TensorPtr checked(Tensor found, const std::string& name, const Tensor& declared, const std::string& location) {
    if (const Type stated = typeOf(declared.element, declared.sizes); conflicts(stated, found.type()))
        refuse("The weights file '{}' is another program's: '{}' is {} there, and {} here.", location, name,
               describe(found.type()), describe(stated));
    return std::make_shared<const Tensor>(std::move(found));
}

/// Weights with the same fault count as one problem.
TensorPtr withFault(Tensor tensor, const Path& program, const std::string& location, std::string fault) {
    tensor.external = {program, location};
    tensor.fault = std::move(fault);
    return std::make_shared<const Tensor>(std::move(tensor));
}

bool hasOldName(const Path& program) {
    return program.filename() == "__model__" || program.filename() == "model";
}

bool liesBeside(const Path& program, const std::string& name) {
    std::error_code ignored;
    return staysInFolder(name) && fs::is_regular_file(program.parent_path() / name, ignored);
}

std::string findCombined(const Path& program) {
    for (const std::string& name : combinedNamesFor(program))
        if (liesBeside(program, name))
            return name;
    return "";
}

void readSeparate(const Path& program, Weights& weights) {
    for (auto& [name, tensor] : weights)
        try {
            std::vector<Tensor> records = readRecords(program, name);
            checkCount(records.size(), 1, name);
            // There may be more of these files than can stay open.
            records.front().data = Blob(records.front().data.read());
            tensor = checked(std::move(records.front()), name, *tensor, name);
        } catch (const Refusal& refusal) {
            tensor = withFault(*tensor, program, name, refusal.what());
        }
}

void writeRecord(const TensorPtr& weight, const Sink& sink) {
    const TensorPtr tensor = plainForm(weight);
    Layout layout;
    layout.set_data_type(kindFor(tensor->element));
    layout.mutable_dims()->Assign(tensor->sizes.begin(), tensor->sizes.end());
    const std::string described = layout.SerializeAsString();
    sink(weight->record.empty() ? std::string(12, '\0') : std::string(weight->record.bytes()));
    sink(bytesOf(std::uint32_t{0}) + bytesOf(static_cast<std::uint32_t>(described.size())) + described);
    tensor->data.stream(sink);
}

} // namespace

std::vector<std::string> combinedNamesFor(const Path& program) {
    const std::string own = program.stem().string() + ".pdiparams";
    return hasOldName(program) ? std::vector<std::string>{"params", "__params__", own} : std::vector{own};
}

bool isWeightsFile(std::string_view start) {
    return start.size() > 21 && start.starts_with(std::string(16, '\0')) && start[16] != '\0' && start[20] == '\x08';
}

TensorPtr placeholderFor(const Type& type) {
    return std::make_shared<const Tensor>(Tensor{type.element, dimsFor(type, {})});
}

WeightFiles readWeights(const Path& program, Weights& weights) {
    WeightFiles found{findCombined(program)};
    if (found.combined.empty() &&
        std::ranges::any_of(weights | std::views::keys, std::bind_front(liesBeside, program))) {
        readSeparate(fs::absolute(program), weights);
        return {.separate = true};
    }
    const std::string location = found.combined.empty() ? combinedNamesFor(program).front() : found.combined;
    try {
        std::vector<Tensor> records =
            weights.empty() ? std::vector<Tensor>() : readRecords(fs::absolute(program), location);
        checkCount(records.size(), weights.size(), location);
        Weights loaded;
        for (auto&& [record, declared] : std::views::zip(records, weights))
            loaded[declared.first] = checked(std::move(record), declared.first, *declared.second, location);
        weights = std::move(loaded);
    } catch (const Refusal& refusal) {
        for (TensorPtr& tensor : weights | std::views::values)
            tensor = withFault(*tensor, program, location, refusal.what());
    }
    return found;
}

FilePlan planWithWeights(const SaveRequest& request, std::string program, const Weights& weights,
                         const WeightFiles& source) {
    const Path& target = request.target;
    std::vector<std::string> missing;
    for (const auto& [name, tensor] : weights)
        if (!tensor->fault.empty())
            missing.push_back("'" + name + "'");
    const std::vector<std::string> names = combinedNamesFor(target);
    // One that is there already is the one that would be read.
    std::string combined = findCombined(target);
    const bool separate =
        combined.empty() && source.separate && hasOldName(target) &&
        std::ranges::all_of(weights | std::views::keys, [&](const std::string& name) {
            return staysInFolder(name) && name != target.filename() && !std::ranges::contains(names, name);
        });
    if (combined.empty())
        combined = std::ranges::contains(names, source.combined) ? source.combined : names.front();
    if (combined == target.filename())
        refuse("'{}' is the name for the weights. Give the program another.", combined);
    if (!separate && !missing.empty() && missing.size() < weights.size())
        refuse("A combined weights file holds all weights or none, and there is no data for {}.", listed(missing, 3));

    FilePlan plan = planFile(target, contentFrom(std::move(program)));
    const Path folder = target.parent_path();
    for (const auto& [name, tensor] : weights)
        if (!tensor->fault.empty()) {
            refuseStrayWeights(request, folder / combined);
            if (staysInFolder(name))
                refuseStrayWeights(request, folder / name);
        } else if (separate) {
            plan.companions.push_back({folder / name, std::bind_front(writeRecord, tensor)});
        }
    if (!separate && missing.size() < weights.size())
        plan.companions.push_back({folder / combined, [weights](const Sink& sink) {
                                       for (const TensorPtr& tensor : weights | std::views::values)
                                           writeRecord(tensor, sink);
                                   }});
    return plan;
}

Model withWeightsFrom(Model model, const SourceFilePtr& file) {
    const std::string location = file->path().filename().string();
    if (model.dialect != &dialect() && model.dialect != &pirDialect())
        refuse("The weights in '{}' have no names. Give the Paddle program beside it.", location);
    std::map<std::string, ValueId> weights;
    for (const ValueId id : model.allValues())
        if (model.value(id).weight)
            weights[model.value(id).name] = id;
    std::vector<Tensor> records = RecordReader(file, location).readAll();
    checkCount(records.size(), weights.size(), location);
    for (auto&& [record, id] : std::views::zip(records, weights | std::views::values))
        model.replaceWeight(id, std::make_shared<const Tensor>(std::move(record)));
    return model;
}

} // namespace netwright::paddle_format
