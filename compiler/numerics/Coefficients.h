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

/// floor(2^1184 / pi), high word first
constexpr std::array inversePiWords = std::to_array<uint32_t>({
    0u,
    1367130551u,
    656542356u,
    4262702056u,
    4204424928u,
    1840335564u,
    2653014048u,
    4280857045u,
    4015907504u,
    3683792669u,
    556198256u,
    52729717u,
    82364686u,
    2131686798u,
    1486148511u,
    1950423802u,
    2539496002u,
    1959671827u,
    1513078560u,
    2630413084u,
    3249118458u,
    1312960453u,
    3741094941u,
    2415676415u,
    4009937927u,
    4153903301u,
    2902800015u,
    3063627623u,
    2481292507u,
    2812485555u,
    1328542998u,
    3130252643u,
    4126341309u,
    2659425531u,
    3307817333u,
    905818072u,
    2412162692u,
    721524771u,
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

/// 1 / ln(2)
constexpr double inverseLn2Wide = 0x1.71547652b82fep0;

/// ln(2), as a sum
constexpr std::array ln2PartsWide = std::to_array<double>({
    0x1.62e42fefa39efp-1,
    0x1.abc9e3b39803fp-56,
});

/// 1 / pi
constexpr double inversePiWide = 0x1.45f306dc9c883p-2;

/// pi, as a sum
constexpr std::array piPartsWide = std::to_array<double>({
    0x1.921fb54442d18p1,
    0x1.1a62633145c06p-53,
    0x1.c1cd129024e08p-106,
});

/// exp(r) - 1 = r + r^2 P(r), for |r| <= ln(2) / 2
constexpr std::array expm1Wide = std::to_array<double>({
    0x1.0000000000005p-1,
    0x1.555555555553bp-3,
    0x1.5555555552101p-5,
    0x1.1111111118834p-7,
    0x1.6c16c17f336c2p-10,
    0x1.a01a0177f3cc2p-13,
    0x1.a019a6914b521p-16,
    0x1.71de80fa2e936p-19,
    0x1.28a2a1b4b3061p-22,
    0x1.ae77aa6d7a17p-26,
});

/// ln((1 + z) / (1 - z)) = 2 z + z^3 P(z^2), for |z| <= 3 - sqrt(8)
constexpr std::array logWide = std::to_array<double>({
    0x1.5555555555592p-1,
    0x1.999999997ff2bp-2,
    0x1.24924941e082ap-2,
    0x1.c71c52148103dp-3,
    0x1.74663d045e55p-3,
    0x1.39a1e2da1a237p-3,
    0x1.2f041b9804a66p-3,
});

/// 2 / ln(2), as a sum
constexpr std::array powLog2LinearWide = std::to_array<double>({
    0x1.71547652b82fep1,
    0x1.777d0ffda0d23p-55,
});

/// 2 / (3 ln(2)), as a sum
constexpr std::array powLog2CubicWide = std::to_array<double>({
    0x1.ec709dc3a03fdp-1,
    0x1.d27f05548af0bp-55,
});

/// log2((1 + z) / (1 - z)) = (2 z + 2 z^3 / 3) / ln(2) + z^5 P(z^2), for |z| <= 3 - sqrt(8)
constexpr std::array powLog2Wide = std::to_array<double>({
    0x1.2776c50ef9bfcp-1,
    0x1.a61762a7aedd4p-2,
    0x1.484b13d6adc12p-2,
    0x1.0c9a853a81196p-2,
    0x1.c68ee99f513ap-3,
    0x1.8a09ae45869b1p-3,
    0x1.58fd89fc93e6dp-3,
    0x1.61eae3f5da83ap-3,
});

/// 2^r = 1 + r ln(2) + r^2 P(r), for |r| <= 1/2
constexpr std::array powExp2Wide = std::to_array<double>({
    0x1.ebfbdff82c58fp-3,
    0x1.c6b08d704a0c7p-5,
    0x1.3b2ab6fba4d67p-7,
    0x1.5d87fe78a3a51p-10,
    0x1.430912f8b4635p-13,
    0x1.ffcbfc6fbdf4ap-17,
    0x1.62c0212c71661p-20,
    0x1.b524e6ded8286p-24,
    0x1.e4d2e35d7436cp-28,
    0x1.e9f41d7fb85f8p-32,
    0x1.bf96f6bc38333p-36,
});

/// sin(r) = r + r^3 P(r^2), for |r| <= pi / 2
constexpr std::array sinWide = std::to_array<double>({
    -0x1.5555555555555p-3,
    0x1.11111111110c9p-7,
    -0x1.a01a01a014eb4p-13,
    0x1.71de3a52aa9acp-19,
    -0x1.ae6454d94ad12p-26,
    0x1.6123ce49da6ep-33,
    -0x1.ae43da3aa75d6p-41,
    0x1.883bd0a24e984p-49,
});

/// tan(r) = r + r^3 P(r^2), for |r| <= pi / 4
constexpr std::array tanWide = std::to_array<double>({
    0x1.55555555554f1p-2,
    0x1.11111111183cap-3,
    0x1.ba1ba1b46061bp-5,
    0x1.664f49aa74a68p-6,
    0x1.226e1221ef371p-7,
    0x1.d6d93b9ed9ca1p-9,
    0x1.7d5afd24c0969p-10,
    0x1.37fdaaa63f303p-11,
    0x1.d24c0e38b01b5p-13,
    0x1.1e7497cffe76cp-13,
    -0x1.bc4b103dfbe7ap-16,
    0x1.7790492b95506p-14,
    -0x1.78dbdfe17784bp-15,
    0x1.5e39931924a94p-16,
});

/// sin(pi r) = r P(r^2), for |r| <= 1/2
constexpr std::array sinpiWide = std::to_array<double>({
    0x1.921fb54442d18p1,
    -0x1.4abbce625be39p2,
    0x1.466bc67759fccp1,
    -0x1.32d2cce5e66ebp-1,
    0x1.5078346ab756fp-4,
    -0x1.e30741a6ba9a9p-8,
    0x1.e8f023f73b667p-12,
    -0x1.6f0536efcb81ap-16,
    0x1.8f9e5a093e411p-21,
});

/// atan(z) = z + z^3 P(z^2), for 0 <= z <= 1
constexpr std::array atanWide = std::to_array<double>({
    -0x1.5555555555526p-2,
    0x1.99999999955b4p-3,
    -0x1.249249237f57dp-3,
    0x1.c71c717fcf76dp-4,
    -0x1.745d11ae74c7ap-4,
    0x1.3b13669a2a047p-4,
    -0x1.110e5126fd02dp-4,
    0x1.e1bba66c1a4b8p-5,
    -0x1.ae5e72c0e6984p-5,
    0x1.82dad79d1736p-5,
    -0x1.59a3ff2ac6667p-5,
    0x1.2c2e5ccfd4e26p-5,
    -0x1.e9fa0da6643e9p-6,
    0x1.683cc98472e13p-6,
    -0x1.c78fcd542af16p-7,
    0x1.d7b927bbdceedp-8,
    -0x1.7a399ad4364a2p-9,
    0x1.b3facbcd7bb8ap-11,
    -0x1.3f364d4b9695cp-13,
    0x1.bbed9f7b04237p-17,
});

/// asin(s) = s + s^3 P(s^2), for |s| <= 1/2
constexpr std::array asin = std::to_array<float>({
    0x1.5555c8p-3f,
    0x1.330206p-4f,
    0x1.747b72p-5f,
    0x1.8c415ap-6f,
    0x1.5959aap-5f,
});

/// asin(s) = s + s^3 P(s^2), for |s| <= 1/2
constexpr std::array asinWide = std::to_array<double>({
    0x1.555555555539p-3,
    0x1.333333336e80fp-4,
    0x1.6db6db427a4f8p-5,
    0x1.f1c72c38fb343p-6,
    0x1.6e89f44019769p-6,
    0x1.1c6be1a687d83p-6,
    0x1.c6fdc1aa99fb6p-7,
    0x1.8ec2fca664948p-7,
    0x1.abcf5cd3c582p-8,
    0x1.3ff4a993e8f23p-6,
    -0x1.09d328395e2acp-6,
    0x1.056d6c8369ac4p-5,
});

/// erf(x) = x + x P(x^2), for |x| <= 1
constexpr std::array erf = std::to_array<float>({
    0x1.06eba8p-3f,
    -0x1.81274p-2f,
    0x1.ce2d52p-4f,
    -0x1.b7fec4p-6f,
    0x1.542fecp-8f,
    -0x1.a5197ap-11f,
    0x1.4c5cb4p-14f,
});

/// erf(x) = x + x P(x^2), for |x| <= 1
constexpr std::array erfWide = std::to_array<double>({
    0x1.06eba8214db68p-3,
    -0x1.812746b0379b5p-2,
    0x1.ce2f21a040b02p-4,
    -0x1.b82ce311f7069p-6,
    0x1.565bccf908894p-8,
    -0x1.c02db03ff6859p-11,
    0x1.f9a2bb4bba0e5p-14,
    -0x1.f4ca5bb28570dp-17,
    0x1.b9807f2338cf7p-20,
    -0x1.5c0bc313110f5p-23,
    0x1.d73d744d74a0ap-27,
    -0x1.ac1a41975c4b4p-31,
});

/// erf(1 + t) = 1 - exp(P(t)), for 0 <= t <= 3
constexpr std::array erfTail = std::to_array<float>({
    -0x1.d97fcp0f,
    -0x1.51c9aap1f,
    -0x1.afad34p-1f,
    -0x1.53f94p-5f,
    0x1.441adp-7f,
    -0x1.deb7bcp-10f,
    0x1.852d46p-13f,
});

/// erf(1 + t) = 1 - exp(P(t)), for 0 <= t <= 5
constexpr std::array erfTailWide = std::to_array<double>({
    -0x1.d97fbf27aa2a1p0,
    -0x1.51c9b0006c21ap1,
    -0x1.afabc11a2afd9p-1,
    -0x1.5477f099b6d72p-5,
    0x1.48c9d37fc45c3p-7,
    -0x1.033f5a1333bfbp-9,
    0x1.f1b04a9c70cf2p-13,
    0x1.b92dd867e0533p-16,
    -0x1.c852a8215b9d3p-16,
    0x1.44845f5b3336cp-17,
    -0x1.1e24613175db1p-19,
    0x1.b7ce5e52cb0e7p-23,
    0x1.f25e37dfedc2bp-25,
    -0x1.1ed952497175cp-25,
    0x1.24b978a5243a6p-27,
    -0x1.6a9f836e51ca6p-30,
    0x1.066d258312db8p-33,
    -0x1.56627115cd73p-38,
});

} // namespace evoc::numerics::coefficients
// clang-format on

#endif
