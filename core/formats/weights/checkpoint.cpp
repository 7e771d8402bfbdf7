#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/weights/pickle.h"
#include "core/formats/weights/weights.h"
#include "core/formats/zip_archive.h"

#include <ranges>
#include <unordered_set>

namespace netwright::weights_format {
namespace {

using Object = Pickle::Object;
using ObjectKind = Object::Kind;

/// Before PyTorch 1.6, a file started with a pickle of this number.
constexpr std::string_view oldMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// From "torch.FloatStorage" or "torch.float32".
ElementType elementNamedBy(const std::string& name) {
    using enum ElementType;
    static const std::map<std::string, ElementType> storages{{"Float", Float32},
                                                             {"Double", Float64},
                                                             {"Half", Float16},
                                                             {"BFloat16", BFloat16},
                                                             {"Long", Int64},
                                                             {"Int", Int32},
                                                             {"Short", Int16},
                                                             {"Char", Int8},
                                                             {"Byte", UInt8},
                                                             {"Bool", Bool},
                                                             {"ComplexFloat", Complex64},
                                                             {"ComplexDouble", Complex128},
                                                             {"QInt8", Int8},
                                                             {"QUInt8", UInt8},
                                                             {"QInt32", Int32},
                                                             {"Untyped", UInt8}};
    const std::string last = replaced(name.substr(name.rfind('.') + 1), "Storage", "");
    return storages.contains(last) ? storages.at(last) : elementTypeNamed(replaced(last, "_", "")).value_or(Unknown);
}

std::vector<std::int64_t> integersOf(const Object& list) {
    // torch.Size is a call.
    const Object& tuple = list.kind == ObjectKind::Call ? *list.items.at(1)->items.at(0) : list;
    return {std::from_range, tuple.items | std::views::transform(&Object::integer)};
}

/// Finds the tensors in what a pickle would build, and names each by the way to it.
class Collector {
public:
    using Storages = std::function<const Blob&(const std::string& key)>;

    explicit Collector(Storages storages) : m_storages(std::move(storages)) {}

    Contents contents;

    void visit(const Object& object, const std::string& path, int depth) {
        constexpr std::size_t longestPath = 2000;
        if (++m_visits > limits::nodes || depth > limits::jsonNesting || path.size() > longestPath)
            refuse("Its pickle is nested too deep, or repeats itself too often.");
        if (!m_open.insert(&object).second)
            return;
        const auto isPlain = [](const Object* item) { return item->kind <= ObjectKind::Name; };
        if (object.kind == ObjectKind::Call)
            visitCall(object, path, depth);
        else if (object.kind == ObjectKind::List && !std::ranges::all_of(object.items, isPlain))
            visitItems(object.items, path, depth);
        else if (object.kind != ObjectKind::Dictionary)
            note(path, object.kind == ObjectKind::Text ? object.text.substr(0, longestPath) : spell(object));
        for (const auto& [key, value] : object.entries)
            visit(*value,
                  joinedPath(path, key->kind == ObjectKind::Text ? key->text.substr(0, longestPath) : spell(*key)),
                  depth + 1);
        m_open.erase(&object);
    }

private:
    /// A module that was saved whole gets the names that its state_dict would have.
    static std::string joinedPath(const std::string& path, const std::string& key) {
        if (key == "_modules" || key == "_parameters" || key == "_buffers")
            return path;
        return path.empty() ? key : path + "." + key;
    }

    void note(const std::string& path, const std::string& value) {
        const bool isInternal = path.contains("_metadata") || path.ends_with("_hooks") || path.ends_with("_hook") ||
                                value == "None" || value == "[]";
        if (!isInternal)
            contents.metadata.push_back({path.empty() ? "content" : path, value});
    }

    void visitItems(std::span<const Object* const> items, const std::string& path, int depth) {
        for (const auto [position, item] : std::views::enumerate(items))
            visit(*item, joinedPath(path, std::to_string(position)), depth + 1);
    }

    void visitCall(const Object& call, const std::string& path, int depth) {
        const std::string& name = call.items[0]->text;
        const std::vector<const Object*>& arguments = call.items[1]->items;
        if (name.starts_with("torch._utils._rebuild_tensor") || name == "torch._utils._rebuild_qtensor")
            return addTensor(arguments, path, name.ends_with("_v3"));
        if (name.starts_with("torch._utils._rebuild_parameter"))
            return visit(*arguments.at(0), path, depth + 1);
        if (name == "torch._tensor._rebuild_from_type_v2")
            return visitCall({.kind = ObjectKind::Call, .items = {arguments.at(0), arguments.at(2)}}, path,
                             checkedDepth(depth));
        const bool isContainer = name == "collections.OrderedDict" || name.ends_with(".set");
        if (!isContainer)
            contents.metadata.push_back({path.empty() ? "content" : path, spell(call) + ", which was not run"});
        // Python 2 gave an OrderedDict its entries as pairs.
        for (const Object* pair : name == "collections.OrderedDict" && !arguments.empty()
                                      ? std::span(arguments[0]->items)
                                      : std::span<const Object* const>())
            visit(*pair->items.at(1), joinedPath(path, pair->items.at(0)->text), depth + 1);
        const auto holdsMore = [](const Object* item) { return item->kind >= ObjectKind::List; };
        if (!isContainer && std::ranges::any_of(arguments, holdsMore))
            visitItems(arguments, path, depth);
        visitItems(std::span(call.items).subspan(2), path, depth);
        if (call.state)
            visit(*call.state, path, depth + 1);
    }

    static int checkedDepth(int depth) {
        if (depth > limits::jsonNesting)
            refuse("Its pickle is nested too deep.");
        return depth + 1;
    }

    /// The arguments are a storage, an offset, sizes and strides. A storage's id is "storage", its type and its key.
    void addTensor(const std::vector<const Object*>& arguments, const std::string& path, bool namesType) {
        constexpr std::size_t placeOfType = 6;
        const std::vector<const Object*>& id = arguments.at(0)->items.at(0)->items;
        const std::string& type = (namesType ? arguments.at(placeOfType) : id.at(1))->text;
        const ElementType element = elementNamedBy(type);
        if (bitsOf(element) < 8)
            return note(path, text("A tensor of {}, which Netwright does not read", type));
        contents.tensors.push_back({path,
                                    viewOf(m_storages(id.at(2)->text), element, integersOf(*arguments.at(2)),
                                           integersOf(*arguments.at(3)), arguments.at(1)->integer),
                                    type.contains(".Q") ? "quantised codes" : ""});
    }

    Storages m_storages;
    std::unordered_set<const Object*> m_open;
    std::int64_t m_visits = 0;
};

Contents collect(const Pickle& pickle, const Collector::Storages& storages) {
    Collector collector(storages);
    collector.visit(pickle.root(), "", 0);
    return std::move(collector.contents);
}

Contents readZipped(const Blob& file, const std::stop_token& stop) {
    const ZipArchive archive(file);
    const std::string& first = archive.entries().at(0).first;
    const std::string folder = first.substr(0, first.find('/') + 1);
    if (const Blob* order = archive.find(folder + "byteorder");
        order && order->size() != std::ssize(std::string_view("little")))
        refuse("It is big-endian.");
    Cursor cursor(archive.at(folder + "data.pkl"));
    Contents contents = collect(Pickle(cursor, stop), [&](const std::string& key) -> const Blob& {
        return archive.at(folder + "data/" + key);
    });
    if (archive.find(folder + "constants.pkl"))
        contents.metadata.insert(contents.metadata.begin(), {"kind", "TorchScript. Only its weights are shown"});
    return contents;
}

/// Five pickles, of which the fourth is the content and the fifth lists the storages. Each of those follows, after its
/// count of elements.
Contents readUnzipped(const Blob& file, const std::stop_token& stop) {
    Cursor cursor(file);
    for (int skipped = 0; skipped < 3; ++skipped)
        Pickle(cursor, stop).root();
    const Pickle content(cursor, stop);
    std::map<std::string, std::int64_t> widths;
    for (const Object* id : content.references())
        widths[id->items.at(2)->text] = bitsOf(elementNamedBy(id->items.at(1)->text)) / 8;
    std::map<std::string, Blob> storages;
    for (const Pickle keys(cursor, stop); const Object* key : keys.root().items) {
        const std::int64_t bytes =
            cappedProduct(std::max<std::int64_t>(cursor.number<std::int64_t>(), 0), widths.at(key->text));
        cursor.skip(bytes);
        storages[key->text] = file.part(cursor.position() - bytes, bytes);
    }
    return collect(content, [&](const std::string& key) -> const Blob& { return storages.at(key); });
}

bool isCheckpoint(std::string_view start) {
    const std::string_view name = firstNameInZip(start).value_or("");
    return name.ends_with("/data.pkl") || name.ends_with("/data/0") || name.ends_with("/version") ||
           (start.starts_with('\x80') && start.substr(0, 32).contains(oldMagic));
}

} // namespace

Contents readCheckpoint(const Blob& file, const std::stop_token& stop) {
    return file.size() >= 2 && file.read(0, 2) == "PK" ? readZipped(file, stop) : readUnzipped(file, stop);
}

Format checkpointFormat() {
    return {.id = "checkpoint",
            .dialect = dialect<Kind::Checkpoint>,
            .kinds = {{"PyTorch checkpoint", {"*.pth", "*.pt", "*.ckpt", "*.bin"}}},
            .recognises = isCheckpoint,
            .read = [](const SourceFilePtr& file, const std::stop_token& stop) {
                return readAs("a PyTorch checkpoint", *file,
                              [&] { return modelOf(readCheckpoint(Blob(file), stop), Kind::Checkpoint); });
            }};
}

} // namespace netwright::weights_format
