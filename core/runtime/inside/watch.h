#pragma once

#include "core/graph/place.h"
#include "core/runtime/agreement.h"
#include "core/runtime/datum.h"
#include "core/runtime/tensor_error.h"

#include <unordered_map>

/// What the probes in a model are to do during a run, and what they bring back.
namespace netwright {

/// The domain of the operators that the worker adds to the runtime's own.
constexpr const char* probeDomain = "netwright.probe";

struct Watch {
    /// Past this many, iterations are skipped. With none, nothing is summed up.
    std::int64_t mostSummaries = 0;
    /// The place at which each value first passes this is never skipped.
    std::optional<double> magnitudeLimit;
    /// Nor are these iterations.
    When keptAt;

    /// Each takes the place of a value inside, every time unless `onlyAt` names it.
    Feed overrides;
    std::map<ValueId, When> onlyAt;

    /// Its data comes back, for each time that fits.
    ValueId captured;
    When capturedAt;
    /// For that data, or for the values of a reference.
    std::int64_t mostBytes = 0;

    /// With a reference: finds where each value first differs by more than this.
    std::optional<double> tolerance;
    /// With a reference: runs a second time, in which each value is replaced by the reference's once it is compared.
    bool isolates = false;
};

using Summaries = std::unordered_map<ValueId, Summary>;

/// How far a value lies from the reference's, over all times that it came about.
struct Gap {
    ValueId value;
    Agreement inContext;
    /// When all before it had the reference's numbers.
    Agreement isolated;
    TensorError worst;
    /// Where it first passed the tolerance or, if it never did, first came about.
    Place place;
};

struct InnerRecord {
    /// The values that belong to each place. A function's inputs are those of its call.
    std::map<Place, Summaries, PlaceOrder> visits;
    /// These two count skipped iterations too.
    Summaries totals;
    std::map<GraphId, std::int64_t> timesEntered;
    bool skipsIterations = false;

    std::vector<Datum> captures;
    /// Those that passed the tolerance come first, in the order in which they did.
    std::vector<Gap> gaps;
};

/// What the probes report to, in the worker. A visit is known by a number, which is 0 for the main graph.
class Observer {
public:
    virtual ~Observer() = default;

    /// `site` has an iteration of 0 if its graph is run again and again.
    virtual std::int64_t enter(std::int64_t outerVisit, Level site) = 0;
    /// `outline` has no data. Returns what is to take the value's place, or null.
    virtual TensorPtr see(std::int64_t visit, ValueId value, const Tensor& outline, std::string_view packed) = 0;
};

inline TensorPtr withData(Tensor outline, std::string packed) {
    outline.data = Blob(std::move(packed));
    return std::make_shared<const Tensor>(std::move(outline));
}

} // namespace netwright
