// Written by tools/coefficients/coefficients.sollya. Do not edit.
// A polynomial P lists its coefficients from the constant term up.
#ifndef EVOC_COMPILER_NUMERICS_COEFFICIENTS_H
#define EVOC_COMPILER_NUMERICS_COEFFICIENTS_H

#include <array>
#include <cstdint>

// clang-format off
namespace evoc::numerics::coefficients {

/// 1 / ln(2)
constexpr float inverseLn2 = 0x1.715476p0f;

/// ln(2)
constexpr float ln2 = 0x1.62e43p-1f;

/// ln(2), as a sum
constexpr std::array ln2Parts = std::to_array<float>({
    0x1.62e42ep-1f,
    0x1.efa39ep-25f,
});

/// 1 / pi
constexpr float inversePi = 0x1.45f306p-2f;

/// pi, as a sum
constexpr std::array piParts = std::to_array<float>({
    0x1.921fb4p1f,
    0x1.4442dp-23f,
    0x1.846988p-47f,
});

/// floor(2^224 / pi), high word first
constexpr std::array inversePiWords = std::to_array<uint32_t>({
    0u,
    1367130551u,
    656542356u,
    4262702056u,
    4204424928u,
    1840335564u,
    2653014048u,
    4280857045u,
});

/// exp(r) - 1 = r + r^2 P(r), for |r| <= ln(2) / 2
constexpr std::array expm1 = std::to_array<float>({
    0x1.fffffep-2f,
    0x1.5554bp-3f,
    0x1.555716p-5f,
    0x1.12279ep-7f,
    0x1.6b7376p-10f,
});

/// ln(1 + f) = f + f^2 P(f), for 1 + f between sqrt(1/2) and sqrt(2)
constexpr std::array log1p = std::to_array<float>({
    -0x1.fffffap-2f,
    0x1.5556f4p-2f,
    -0x1.0004bp-2f,
    0x1.98d2aap-3f,
    -0x1.535a14p-3f,
    0x1.31837ep-3f,
    -0x1.251642p-3f,
    0x1.65f522p-4f,
});

/// log2((1 + z) / (1 - z)) = z P(z^2), for |z| <= 3 - sqrt(8)
constexpr std::array powLog2 = std::to_array<double>({
    0x1.71547652bee11p1,
    0x1.ec709d12a711ap-1,
    0x1.27778008c1bb4p-1,
    0x1.a58d78ccb34ebp-2,
    0x1.5ce98af245af8p-2,
});

/// 2^r = 1 + r P(r), for |r| <= 1/2
constexpr std::array powExp2 = std::to_array<double>({
    0x1.62e42ff0e1925p-1,
    0x1.ebfbe077871dp-3,
    0x1.c6b08ac06aae3p-5,
    0x1.3b29f39d55bb6p-7,
    0x1.5d8a86003ad25p-10,
    0x1.445c83fdf658cp-13,
    0x1.fde5fc123dce8p-17,
});

/// sin(r) = r + r^3 P(r^2), for |r| <= pi / 2
constexpr std::array sin = std::to_array<float>({
    -0x1.55554cp-3f,
    0x1.110ed2p-7f,
    -0x1.9f6e9p-13f,
    0x1.5d973ep-19f,
});

/// tan(r) = r + r^3 P(r^2), for |r| <= pi / 4
constexpr std::array tan = std::to_array<float>({
    0x1.5554c4p-2f,
    0x1.11332ap-3f,
    0x1.b4d72p-5f,
    0x1.954e5p-6f,
    0x1.5815c2p-9f,
    0x1.3d27aep-7f,
});

/// sin(pi r) = r P(r^2), for |r| <= 1/2
constexpr std::array sinpi = std::to_array<float>({
    0x1.921fb6p1f,
    -0x1.4abbd8p2f,
    0x1.466b26p1f,
    -0x1.328004p-1f,
    0x1.407998p-4f,
});

/// atan(z) = z + z^3 P(z^2), for 0 <= z <= 1
constexpr std::array atan = std::to_array<float>({
    -0x1.5554dcp-2f,
    0x1.9978eep-3f,
    -0x1.230abp-3f,
    0x1.b4dfdcp-4f,
    -0x1.3553f4p-4f,
    0x1.61f756p-5f,
    -0x1.0c23fep-6f,
    0x1.7ec1c4p-9f,
});

/// -log2(1 + f) = f P(f), for 1 + f between sqrt(1/2) and sqrt(2)
constexpr std::array normalLog2 = std::to_array<float>({
    -0x1.715476p0f,
    0x1.715528p-1f,
    -0x1.ec75cap-2f,
    0x1.70e12ep-2f,
    -0x1.261abcp-2f,
    0x1.fe0fp-3f,
    -0x1.dddcf6p-3f,
    0x1.27d436p-3f,
});

/// sqrt(2 ln(2)) cos(pi t) = P(t^2), for |t| <= 1/2
constexpr std::array normalCos = std::to_array<float>({
    0x1.2d6abep0f,
    -0x1.73db92p2f,
    0x1.31d1fep2f,
    -0x1.917ccep0f,
    0x1.0922cap-2f,
});

/// sqrt(2 ln(2)) sin(pi t) = t P(t^2), for |t| <= 1/2
constexpr std::array normalSin = std::to_array<float>({
    0x1.d976f4p1f,
    -0x1.8568aap2f,
    0x1.805128p1f,
    -0x1.68a2eep-1f,
    0x1.75f992p-4f,
});

} // namespace evoc::numerics::coefficients
// clang-format on

#endif
