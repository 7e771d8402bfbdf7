#pragma once

#include "core/analysis/version.h"
#include "core/base/error.h"
#include "core/files/file_plan.h"
#include "core/transform/step.h"

#include <QTemporaryDir>
#include <QTest>

namespace netwright::test {

/// A model from ONNX's text syntax. Without a header, it has IR version 9 and opset 18, and imports "local".
VersionPtr parse(const std::string& syntax);

/// The same in another opset, with ONNX Runtime's own operators imported too.
VersionPtr inOpset(int opset, const std::string& graph);

/// The version after some steps, unverified.
VersionPtr edited(const VersionPtr& version, std::vector<Step> steps);
/// The same for a recipe in JSON. Paths are relative to `folder`.
VersionPtr edited(const VersionPtr& version, std::string_view recipe, const Path& folder = {});

/// The same for steps without their brackets, and with ' for ".
VersionPtr afterSteps(const VersionPtr& version, const std::string& steps, const Path& folder = {});

/// "float[2,3] w = {0.1, -0.2, …}", for the text syntax.
std::string someWeight(const std::string& name, const std::vector<int>& sizes);

/// A graph on one line: "x → y: a=Relu(x) y=Neg(a)". Weights follow a "|", and bodies are in braces.
std::string dump(const Model& model, GraphId graph = {});

/// The names of some nodes, with spaces between them.
std::string namesOf(const Model& model, std::span<const NodeId> nodes);

/// The stated or inferred type of a value, by address.
std::string typeOf(const VersionPtr& version, std::string_view address);

/// The message of the refusal that `action` throws, or "not refused".
QString refusalOf(const std::function<void()>& action);

Path example(std::string_view name);
std::string contentOf(const Path& path);

/// A folder that is removed afterwards.
class Folder {
public:
    Path path() const { return m_folder.path().toStdString(); }
    Path operator/(std::string_view name) const { return path() / name; }
    Path write(std::string_view name, std::string_view content) const;
    Path save(std::string_view name, const Model& model) const;
    /// The names in it, sorted, with spaces between them.
    std::string listing() const;

private:
    QTemporaryDir m_folder;
};

/// The bytes of the model's binary file.
std::string bytesOf(const Model& model);

} // namespace netwright::test

#define QVERIFY_CONTAINS(text, part)                                                                                   \
    do {                                                                                                               \
        const QString& checkedText = (text);                                                                           \
        QVERIFY2(checkedText.contains(part), qPrintable(checkedText));                                                 \
    } while (false)
