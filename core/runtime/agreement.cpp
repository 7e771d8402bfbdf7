#include "core/runtime/agreement.h"

#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t comparedAtOnce = 4096;
constexpr double smallestMaskFigure = 1e9;

template <class Number>
void addPairs(Agreement& sums, std::span<const Number> reference, std::span<const Number> others) {
    for (const auto [first, second] : std::views::zip(reference, others)) {
        const double x = first;
        const double y = second;
        if ((x == y && std::abs(x) >= smallestMaskFigure) || (std::isnan(x) && std::isnan(y)))
            continue;
        if (!std::isfinite(x) || !std::isfinite(y)) {
            sums.noise = HUGE_VAL;
            continue;
        }
        sums.signal += x * x;
        sums.others += y * y;
        sums.noise += (x - y) * (x - y);
        sums.product += x * y;
    }
}

/// The usual case, in lanes that the compiler turns into vector instructions. It gives up on masks, on what is not
/// finite and on numbers whose squares a float cannot hold.
bool addOrdinaryFloats(Agreement& sums, std::span<const float, comparedAtOnce> reference,
                       std::span<const float, comparedAtOnce> others) {
    constexpr std::size_t lanes = 8;
    constexpr double smallestSignal = 1e-12;
    std::array<float, lanes> signal{};
    std::array<float, lanes> noise{};
    std::array<float, lanes> cross{};
    for (std::size_t at = 0; at < reference.size(); at += lanes)
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const float x = reference[at + lane];
            const float error = others[at + lane] - x;
            signal[lane] += x * x;
            noise[lane] += error * error;
            cross[lane] += x * error;
        }
    const auto total = [](const auto& parts) { return std::ranges::fold_left(parts, 0.0, std::plus()); };
    const bool isOrdinary =
        total(signal) > smallestSignal && total(signal) + total(noise) < smallestMaskFigure * smallestMaskFigure;
    if (isOrdinary)
        sums.add({total(signal), total(signal) + 2 * total(cross) + total(noise), total(noise),
                  total(signal) + total(cross)});
    return isOrdinary;
}

} // namespace

void Agreement::add(ElementType referenceType, std::string_view reference, ElementType otherType,
                    std::string_view other, std::int64_t elements) {
    count += elements;
    for (std::int64_t done = 0; done < elements; done += comparedAtOnce) {
        const std::int64_t length = std::min(comparedAtOnce, elements - done);
        const auto first = reference.substr(packedBytes(referenceType, done), packedBytes(referenceType, length));
        const auto second = other.substr(packedBytes(otherType, done), packedBytes(otherType, length));
        if (referenceType != ElementType::Float32 || otherType != ElementType::Float32) {
            addPairs<double>(*this, std::span<const double>(unpackNumbers(referenceType, first)).first(length),
                             unpackNumbers(otherType, second));
            continue;
        }
        std::array<float, comparedAtOnce> xs;
        std::array<float, comparedAtOnce> ys;
        std::memcpy(xs.data(), first.data(), first.size());
        std::memcpy(ys.data(), second.data(), second.size());
        if (length < comparedAtOnce || !addOrdinaryFloats(*this, xs, ys))
            addPairs<float>(*this, std::span(xs).first(length), ys);
    }
}

void Agreement::add(const Agreement& more) {
    signal += more.signal;
    others += more.others;
    noise += more.noise;
    product += more.product;
    count += more.count;
}

double Agreement::sqnr() const {
    return noise == 0 ? bestSqnr : std::clamp(10 * std::log10(signal / noise), -bestSqnr, bestSqnr);
}

double Agreement::cosine() const {
    if (noise == 0)
        return 1;
    const bool hasAngle = std::isfinite(noise) && signal > 0 && others > 0;
    return hasAngle ? std::clamp(product / std::sqrt(signal) / std::sqrt(others), -1.0, 1.0) : 0;
}

std::string explainSqnr(double decibels) {
    return decibels >= bestSqnr ? "no error"
                                : text("{}: its error is {:.3g}% of the signal", describeSqnr(decibels),
                                       100 * std::pow(10, -decibels / 20));
}

std::string describeSqnr(double decibels) {
    return decibels >= bestSqnr ? "exact" : text("{:.1f} dB", decibels);
}

} // namespace netwright
