#pragma once

#include "core/edits/edit.h"
#include "core/runtime/inputs.h"
#include "core/runtime/runtime.h"

#include <chrono>

/// Proves what an edit did by running it. docs/verification.md tells users how.
namespace netwright {

struct Verification {
    enum class Status { Same, Different, Unverified };

    Status status = Status::Unverified;
    /// One or two sentences.
    std::string reason;
    /// The result fails where its source ran.
    bool fails = false;
    bool breaksPromise = false;
    /// The result met an error, even if that says nothing against the edit.
    bool metError = false;
    /// Nothing had to run.
    bool isByStructure = false;
    /// Of the result: where it fails, or where the two part.
    NodeId node;

    /// A command then writes nothing, and the window asks before it saves.
    bool isBad() const { return fails || breaksPromise; }
};

/// "same", "different" or "unverified".
std::string_view nameOf(Verification::Status status);
/// "Same results: …".
std::string describe(const Verification& verification);
/// Refuses a bad one, with its reason and then `advice` on a line of its own.
void refuseIfBad(const Verification& verification, std::string_view advice);

/// An endless Loop must not hold an edit up for as long as it may a run that was asked for.
constexpr std::chrono::seconds usualVerificationLimit(60);

struct VerificationOptions {
    /// What the user has said about the inputs, read for one of the two models. May be empty.
    std::function<InputPlan(const Model&)> inputs;
    /// Also finds where the two part if no promise is broken, which may take two more runs.
    bool locatesDifferences = false;
};

/// `steps` led from the source to the result, and their promises count. With none, nothing was promised. The two must
/// be versions of one model, so that their ids agree. Refuses only given inputs that fit neither.
Verification verify(const VersionPtr& source, const VersionPtr& result, std::span<const Step> steps,
                    const Runtime& runtime, const VerificationOptions& options = {});

} // namespace netwright
