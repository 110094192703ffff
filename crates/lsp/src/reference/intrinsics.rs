//! The intrinsics of FXC's dialect.
//!
//! In a signature, `T` is one type throughout and `S` is a scalar. `floatN` has the shape of the other arguments, and
//! `R` and `C` count a matrix's rows and columns.

use super::Row;

pub(super) const ARITHMETIC: &[Row] = rows! {
    1 1 "T abs(T x)" => "The absolute value of `x`.";
    1 1 "T acos(T x)" => "The arccosine of `x`, in radians from 0 to π.";
    5 0 "uint2 AddUint64(uint2 a, uint2 b)" "uint4 AddUint64(uint4 a, uint4 b)"
        => "Adds 64-bit integers, each of which is a pair of components with its low half first.";
    1 1 "bool all(T x)" => "Whether no component of `x` is zero.";
    1 1 "bool any(T x)" => "Whether some component of `x` is not zero.";
    5 0 "doubleN asdouble(uintN low, uintN high)" => "The double whose two halves have these bits.";
    1 1 "floatN asfloat(T x)" => "The bits of `x`, read as a float.";
    1 1 "T asin(T x)" => "The arcsine of `x`, in radians from -π/2 to π/2.";
    4 0 "intN asint(T x)" => "The bits of `x`, read as a signed integer.";
    4 0 "uintN asuint(T x)" "void asuint(doubleN x, out uintN low, out uintN high)"
        => "The bits of `x`, read as an unsigned integer. A double gives two.";
    1 1 "T atan(T x)" => "The arctangent of `x`, in radians from -π/2 to π/2.";
    1 1 "T atan2(T y, T x)" => "The angle from the x axis to the point (`x`, `y`), in radians from -π to π.";
    1 1 "T ceil(T x)" => "Rounds `x` up to a whole number.";
    1 1 "T clamp(T x, T low, T high)" => "Limits `x` to a range: `min(max(x, low), high)`.";
    1 1 "T cos(T x)" => "The cosine of an angle in radians.";
    1 1 "T cosh(T x)" => "The hyperbolic cosine of `x`.";
    4 0 "T countbits(T x)" => "How many bits of `x` are set.";
    1 1 "float3 cross(float3 a, float3 b)" => "The cross product, which is perpendicular to both vectors.";
    1 1 "int4 D3DCOLORtoUBYTE4(float4 colour)"
        => "Recovers the bytes of a `D3DCOLOR` input: `colour.zyxw`, scaled to the range 0 to 255.";
    1 1 "T degrees(T radians)" => "Converts an angle from radians to degrees.";
    1 1 "float determinant(floatNxN m)" => "The determinant of a square matrix.";
    1 1 "S distance(T a, T b)" => "The distance between two points: `length(a - b)`.";
    1 1 "S dot(T a, T b)" => "The dot product: the sum of the products of the components.";
    1 1 "float4 dst(float4 a, float4 b)"
        => "The distance vector for a light's attenuation: `(1, a.y * b.y, a.z, b.w)`.";
    1 1 "T exp(T x)" => "e to the power of `x`.";
    1 1 "T exp2(T x)" => "2 to the power of `x`.";
    4 0 "floatN f16tof32(uintN bits)" => "Widens the 16-bit float that is in the low half of `bits`.";
    4 0 "uintN f32tof16(floatN x)" => "Narrows `x` to a 16-bit float, and returns its bits in the low half.";
    1 1 "T faceforward(T n, T incident, T normal)" => "`n` if `dot(incident, normal)` is negative, and otherwise `-n`.";
    4 0 "uintN firstbithigh(T x)"
        => "The index of the highest bit that is set, or that is clear in a negative number. It is -1 if there is \
            none.";
    4 0 "uintN firstbitlow(T x)" => "The index of the lowest bit that is set, or -1 if there is none.";
    1 1 "T floor(T x)" => "Rounds `x` down to a whole number.";
    5 0 "T fma(T a, T b, T c)" => "`a * b + c`, with a single rounding.";
    1 1 "T fmod(T x, T y)" => "The remainder of `x / y`, with the sign of `x`.";
    1 1 "T frac(T x)" => "`x - floor(x)`, which is never negative.";
    1 1 "T frexp(T x, out T exponent)" => "Splits `x` into a mantissa, which it returns, and an exponent of 2.";
    1 1 "boolN isfinite(T x)" => "Whether `x` is neither infinite nor NaN.";
    1 1 "boolN isinf(T x)" => "Whether `x` is infinite.";
    1 1 "boolN isnan(T x)" => "Whether `x` is NaN.";
    1 1 "T ldexp(T x, T exponent)" => "`x * exp2(exponent)`.";
    1 1 "S length(T v)" => "The length of a vector: `sqrt(dot(v, v))`.";
    1 1 "T lerp(T a, T b, T t)" => "Interpolates linearly: `a + t * (b - a)`. `t` is not clamped.";
    1 1 "float4 lit(float nDotL, float nDotH, float exponent)"
        => "The factors of Blinn-Phong lighting: `(1, diffuse, specular, 1)`.";
    1 1 "T log(T x)" => "The natural logarithm of `x`.";
    1 1 "T log10(T x)" => "The logarithm of `x` to base 10.";
    1 1 "T log2(T x)" => "The logarithm of `x` to base 2.";
    1 1 "T mad(T a, T b, T c)" => "`a * b + c` as one instruction, which the hardware may or may not fuse.";
    1 1 "T max(T a, T b)" => "The greater of `a` and `b`, for each component.";
    1 1 "T min(T a, T b)" => "The lesser of `a` and `b`, for each component.";
    1 1 "T modf(T x, out T whole)"
        => "Splits `x` into a fraction, which it returns, and a whole part. Both have the sign of `x`.";
    5 0 "uint4 msad4(uint reference, uint2 source, uint4 sums)"
        => "Compares the bytes of `reference` that are not 0 with `source` at four offsets, and adds the absolute \
            differences to `sums`.";
    1 1 "floatC mul(floatR v, floatRxC m)"
        "floatR mul(floatRxC m, floatC v)"
        "floatRxC mul(floatRxN a, floatNxC b)"
        "float mul(floatN a, floatN b)"
        "T mul(S a, T b)"
        "T mul(T a, S b)"
        => "The matrix product, of floats or integers. A vector is a row on the left, and a column on the right. A \
            scalar `S` scales every component.";
    1 1 "S noise(T position)"
        => "Perlin noise, from -1 to 1. Only a texture shader or an effect's expression can compute it.";
    1 1 "T normalize(T v)" => "The vector of length 1 in the direction of `v`, which must not be zero.";
    1 1 "T pow(T x, T y)" => "`x` to the power of `y`. It is `exp2(y * log2(x))`, so `x` should not be negative.";
    1 1 "T radians(T degrees)" => "Converts an angle from degrees to radians.";
    1 1 "T rcp(T x)" => "An approximation of `1 / x`.";
    1 1 "T reflect(T incident, T normal)"
        => "The direction after a bounce off a surface. `normal` should have length 1.";
    1 1 "T refract(T incident, T normal, float eta)"
        => "The direction after entering a surface, or zero if all is reflected. `eta` is the ratio of the refractive \
            indices.";
    4 0 "T reversebits(T x)" => "The bits of `x` in reverse order.";
    1 1 "T round(T x)" => "Rounds `x` to the nearest whole number. From shader model 4, a tie goes to the even one.";
    1 1 "T rsqrt(T x)" => "`1 / sqrt(x)`.";
    1 1 "T saturate(T x)" => "Limits `x` to the range from 0 to 1.";
    1 1 "intN sign(T x)" => "-1 if `x` is negative, 1 if it is positive, and otherwise 0.";
    1 1 "T sin(T x)" => "The sine of an angle in radians.";
    1 1 "void sincos(T x, out T sine, out T cosine)" => "The sine and the cosine of an angle in radians.";
    1 1 "T sinh(T x)" => "The hyperbolic sine of `x`.";
    1 1 "T smoothstep(T low, T high, T x)"
        => "Rises from 0 to 1 along a cubic S-curve, as `x` goes from `low` to `high`.";
    1 1 "T sqrt(T x)" => "The square root of `x`.";
    1 1 "T step(T edge, T x)" => "1 if `x >= edge`, and otherwise 0.";
    1 1 "T tan(T x)" => "The tangent of an angle in radians.";
    1 1 "T tanh(T x)" => "The hyperbolic tangent of `x`.";
    1 1 "floatCxR transpose(floatRxC m)" => "Exchanges the rows and columns of a matrix of any type.";
    1 1 "T trunc(T x)" => "Rounds `x` towards zero.";
};

/// Direct3D 9's.
pub(super) const SAMPLING: &[Row] = rows! {
    1 1 "float4 tex1D(sampler1D s, float location)" "float4 tex1D(sampler1D s, float location, float ddx, float ddy)"
        => "Samples a 1D texture, at the mip level that the gradients choose.";
    2 0 "float4 tex1Dbias(sampler1D s, float4 location)"
        => "Samples a 1D texture, and adds `location.w` to the mip level.";
    2 1 "float4 tex1Dgrad(sampler1D s, float location, float ddx, float ddy)"
        => "Samples a 1D texture, at the mip level for these gradients.";
    3 0 "float4 tex1Dlod(sampler1D s, float4 location)" => "Samples a 1D texture at mip level `location.w`.";
    1 1 "float4 tex1Dproj(sampler1D s, float4 location)" => "Samples a 1D texture at `location / location.w`.";

    1 1 "float4 tex2D(sampler2D s, float2 location)"
        "float4 tex2D(sampler2D s, float2 location, float2 ddx, float2 ddy)"
        => "Samples a 2D texture, at the mip level that the gradients choose.";
    2 0 "float4 tex2Dbias(sampler2D s, float4 location)"
        => "Samples a 2D texture, and adds `location.w` to the mip level.";
    2 1 "float4 tex2Dgrad(sampler2D s, float2 location, float2 ddx, float2 ddy)"
        => "Samples a 2D texture, at the mip level for these gradients.";
    3 0 "float4 tex2Dlod(sampler2D s, float4 location)" => "Samples a 2D texture at mip level `location.w`.";
    1 1 "float4 tex2Dproj(sampler2D s, float4 location)" => "Samples a 2D texture at `location / location.w`.";

    1 1 "float4 tex3D(sampler3D s, float3 location)"
        "float4 tex3D(sampler3D s, float3 location, float3 ddx, float3 ddy)"
        => "Samples a volume texture, at the mip level that the gradients choose.";
    2 0 "float4 tex3Dbias(sampler3D s, float4 location)"
        => "Samples a volume texture, and adds `location.w` to the mip level.";
    2 1 "float4 tex3Dgrad(sampler3D s, float3 location, float3 ddx, float3 ddy)"
        => "Samples a volume texture, at the mip level for these gradients.";
    3 0 "float4 tex3Dlod(sampler3D s, float4 location)" => "Samples a volume texture at mip level `location.w`.";
    1 1 "float4 tex3Dproj(sampler3D s, float4 location)" => "Samples a volume texture at `location / location.w`.";

    1 1 "float4 texCUBE(samplerCUBE s, float3 direction)"
        "float4 texCUBE(samplerCUBE s, float3 direction, float3 ddx, float3 ddy)"
        => "Samples a cube map, at the mip level that the gradients choose.";
    2 0 "float4 texCUBEbias(samplerCUBE s, float4 direction)"
        => "Samples a cube map, and adds `direction.w` to the mip level.";
    2 1 "float4 texCUBEgrad(samplerCUBE s, float3 direction, float3 ddx, float3 ddy)"
        => "Samples a cube map, at the mip level for these gradients.";
    3 0 "float4 texCUBElod(samplerCUBE s, float4 direction)" => "Samples a cube map at mip level `direction.w`.";
    1 1 "float4 texCUBEproj(samplerCUBE s, float4 direction)" => "Samples a cube map at `direction / direction.w`.";
};

/// Those that work with other threads, memory or a stage's inputs and outputs.
pub(super) const PIPELINE: &[Row] = rows! {
    4 0 "void abort()" => "Ends the draw or dispatch, on a device that supports shader debugging.";
    4 0 "void errorf(string format, ...)" => "Sends an error message to a device that supports shader debugging.";
    4 0 "void printf(string format, ...)" => "Sends a message to a device that supports shader debugging.";
    1 1 "void clip(T x)" => "Discards the pixel if any component of `x` is negative.";
    5 0 "bool CheckAccessFullyMapped(uint status)"
        => "Whether the read that gave this `status` touched only mapped tiles.";
    4 0 "T NonUniformResourceIndex(T index)"
        => "Marks an index into an array of resources as one that may differ between threads.";

    2 1 "T ddx(T x)" => "How much `x` changes from one pixel to the next on the right.";
    5 0 "T ddx_coarse(T x)" => "`ddx`, which may be computed once for each 2×2 quad.";
    5 0 "T ddx_fine(T x)" => "`ddx`, computed for each row of the 2×2 quad.";
    2 1 "T ddy(T x)" => "How much `x` changes from one pixel to the next below.";
    5 0 "T ddy_coarse(T x)" => "`ddy`, which may be computed once for each 2×2 quad.";
    5 0 "T ddy_fine(T x)" => "`ddy`, computed for each column of the 2×2 quad.";
    2 1 "T fwidth(T x)" => "`abs(ddx(x)) + abs(ddy(x))`.";
    5 0 "T EvaluateAttributeAtSample(T input, uint sampleIndex)"
        => "Interpolates a pixel shader's input at one of the pixel's samples.";
    5 0 "T EvaluateAttributeCentroid(T input)"
        => "Interpolates a pixel shader's input within the covered part of the pixel.";
    5 0 "T EvaluateAttributeSnapped(T input, int2 offset)"
        => "Interpolates a pixel shader's input at an offset from the centre, in sixteenths of a pixel from -8 to 7.";
    4 1 "uint GetRenderTargetSampleCount()" => "How many samples each pixel of the render target has.";
    4 1 "float2 GetRenderTargetSamplePosition(int sampleIndex)"
        => "A sample's offset from the centre of its pixel, in the render target.";

    4 0 "void AllMemoryBarrier()" => "Waits for this thread's accesses to `groupshared` memory and UAVs to complete.";
    4 0 "void AllMemoryBarrierWithGroupSync()"
        => "Waits for every thread of the group to get here, with its accesses to `groupshared` memory and UAVs \
            complete.";
    4 0 "void DeviceMemoryBarrier()" => "Waits for this thread's accesses to UAVs to complete.";
    4 0 "void DeviceMemoryBarrierWithGroupSync()"
        => "Waits for every thread of the group to get here, with its accesses to UAVs complete.";
    4 0 "void GroupMemoryBarrier()" => "Waits for this thread's accesses to `groupshared` memory to complete.";
    4 0 "void GroupMemoryBarrierWithGroupSync()"
        => "Waits for every thread of the group to get here, with its accesses to `groupshared` memory complete.";

    5 0 "void InterlockedAdd(inout S destination, S value, [out S original])"
        => "Atomically adds `value` to an integer in a UAV or in `groupshared` memory.";
    5 0 "void InterlockedAnd(inout S destination, S value, [out S original])"
        => "Atomically clears the bits of `destination` that are clear in `value`.";
    5 0 "void InterlockedOr(inout S destination, S value, [out S original])"
        => "Atomically sets the bits of `destination` that are set in `value`.";
    5 0 "void InterlockedXor(inout S destination, S value, [out S original])"
        => "Atomically flips the bits of `destination` that are set in `value`.";
    5 0 "void InterlockedMin(inout S destination, S value, [out S original])"
        => "Atomically stores the lesser of two integers, `destination` and `value`.";
    5 0 "void InterlockedMax(inout S destination, S value, [out S original])"
        => "Atomically stores the greater of two integers, `destination` and `value`.";
    5 0 "void InterlockedExchange(inout S destination, S value, out S original)"
        => "Atomically stores an integer or a float, and gives what was there before.";
    5 0 "void InterlockedCompareStore(inout S destination, S comparand, S value)"
        => "Atomically stores an integer if `destination` equals `comparand`.";
    5 0 "void InterlockedCompareExchange(inout S destination, S comparand, S value, out S original)"
        => "Atomically stores an integer if `destination` equals `comparand`, and gives what was there before.";

    5 0 "void ProcessIsolineTessFactors(float detail, float density, out float roundedDetail, out float roundedDensity)"
        => "Rounds an isoline's tessellation factors, as the hull shader's partitioning requires.";
    5 0 "void ProcessTriTessFactorsAvg(float3 edges, float scale, out float3 rounded, out float inside, out float unroundedInside)"
        => "Rounds a triangle's tessellation factors. The inside one is the average of its edges, times `scale`.";
    5 0 "void ProcessTriTessFactorsMax(float3 edges, float scale, out float3 rounded, out float inside, out float unroundedInside)"
        => "Rounds a triangle's tessellation factors. The inside one is the maximum of its edges, times `scale`.";
    5 0 "void ProcessTriTessFactorsMin(float3 edges, float scale, out float3 rounded, out float inside, out float unroundedInside)"
        => "Rounds a triangle's tessellation factors. The inside one is the minimum of its edges, times `scale`.";
    5 0 "void ProcessQuadTessFactorsAvg(float4 edges, float scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Both inside ones are the average of its edges, times `scale`.";
    5 0 "void ProcessQuadTessFactorsMax(float4 edges, float scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Both inside ones are the maximum of its edges, times `scale`.";
    5 0 "void ProcessQuadTessFactorsMin(float4 edges, float scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Both inside ones are the minimum of its edges, times `scale`.";
    5 0 "void Process2DQuadTessFactorsAvg(float4 edges, float2 scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Each inside one is the average of two opposite edges, times `scale`.";
    5 0 "void Process2DQuadTessFactorsMax(float4 edges, float2 scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Each inside one is the maximum of two opposite edges, times `scale`.";
    5 0 "void Process2DQuadTessFactorsMin(float4 edges, float2 scale, out float4 rounded, out float2 inside, out float2 unroundedInside)"
        => "Rounds a quad's tessellation factors. Each inside one is the minimum of two opposite edges, times `scale`.";
};
