#include "core/transform/size_names.h"

#include "core/graph/formula.h"
#include <algorithm>
#include <ranges>
#include <set>

namespace netwright {
namespace {

bool isNameLetter(char letter) {
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
}

template <class TypeOrConst, class Visit>
void forEachDim(TypeOrConst& type, const Visit& visit) {
    if (type.shape)
        std::ranges::for_each(*type.shape, visit);
    for (auto& inner : type.contents)
        forEachDim(inner, visit);
}

Dim renamed(const Dim& dim, const SizeRenaming& renaming) {
    if (const auto whole = renaming.find(dim.name); whole != renaming.end())
        return whole->second;
    Dim result{dim.size};
    for (const auto word :
         std::views::chunk_by(dim.name, [](char a, char b) { return isNameLetter(a) && isNameLetter(b); })) {
        const std::string name(word.begin(), word.end());
        const auto found = renaming.find(name);
        if (found == renaming.end())
            result.name += name;
        else if (const Dim& to = found->second; to.size)
            result.name += std::to_string(*to.size);
        else
            result.name += std::ranges::all_of(to.name, isNameLetter) ? to.name : "(" + to.name + ")";
    }
    return result;
}

void tieSizes(const Type& input, const Type& output, const SizeRenaming& outputRenaming, SizeRenaming& renaming) {
    if (input.shape && output.shape)
        for (const auto& [fed, feeding] : std::views::zip(*input.shape, *output.shape))
            if (!fed.name.empty() && feeding.known())
                renaming.emplace(fed.name, renamed(feeding, outputRenaming));
    if (!input.contents.empty() && !output.contents.empty())
        tieSizes(input.contents[0], output.contents[0], outputRenaming, renaming);
}

} // namespace

std::vector<SizeRenaming> separateSizeNames(std::span<const VersionPtr> parts, const JoinPlan& plan) {
    std::vector<SizeRenaming> renamings(parts.size());
    std::set<std::string> used;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        SizeRenaming& renaming = renamings[part];
        for (const JoinPlan::Link& link : plan.links)
            if (link.input.part == part)
                tieSizes(link.input.type, link.output.type, renamings[link.output.part], renaming);

        std::set<std::string> names;
        const Model& model = parts[part]->model;
        for (const ValueId value : model.allValues())
            forEachDim(model.value(value).declared, [&](const Dim& dim) { names.insert(dim.name); });
        names.erase("");
        // Plain names go first, since renaming them may already set a formula apart.
        for (const bool plain : {true, false})
            for (const std::string& name : names) {
                if (std::ranges::all_of(name, isNameLetter) != plain || !used.contains(name) ||
                    renaming.contains(name) || renamed({.name = name}, renaming).name != name)
                    continue;
                std::string fresh = joinPrefix(part) + name;
                while (used.contains(fresh) || names.contains(fresh))
                    fresh.insert(0, joinPrefix(part));
                renaming.emplace(name, Dim{.name = fresh});
            }
        for (const std::string& name : names)
            used.insert(renamed({.name = name}, renaming).name);
    }
    return renamings;
}

std::vector<std::string> sizeNamesOf(const Model& model, bool withOutputs) {
    std::vector<ValueId> ports = fedInputs(model, model.root);
    if (withOutputs)
        ports.append_range(valuesOf(model.graph(model.root).outputs));
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const ValueId port : ports)
        forEachDim(model.value(port).declared, [&](const Dim& dim) {
            for (const std::string& name : Formula(dim).names())
                if (seen.insert(name).second)
                    names.push_back(name);
        });
    return names;
}

void renameSizes(Model& model, const SizeRenaming& renaming) {
    for (const ValueId value : model.allValues()) {
        Type type = model.value(value).declared;
        forEachDim(type, [&](Dim& dim) { dim = renamed(dim, renaming); });
        if (type != model.value(value).declared)
            model.retype(value, std::move(type));
    }
}

} // namespace netwright
