// Layers of value noise, in HLSL 2021. Compile it with `--hlsl 2021` for any pixel profile from ps_3_0 on.

template <typename T> T smooth(T t) { return t * t * (3 - 2 * t); }

struct ValueNoise {
    float seed;

    float corner(float2 at) { return frac(sin(dot(at, float2(12.9898, 78.233)) + seed) * 43758.5453); }

    float operator()(float2 at) {
        float2 cell = floor(at), blend = smooth(frac(at));
        float below = lerp(corner(cell), corner(cell + float2(1, 0)), blend.x);
        float above = lerp(corner(cell + float2(0, 1)), corner(cell + 1), blend.x);
        return lerp(below, above, blend.y);
    }
};

template <int Octaves, typename Noise> float layered(Noise noise, float2 at) {
    _Static_assert(Octaves <= 8, "finer layers are smaller than a pixel");
    float sum = 0;
    [unroll] for (int i = 0; i < Octaves; i++) sum += noise(at * exp2(i)) * exp2(-1 - i);
    return sum;
}

float seed;

float4 main(float2 uv : TEXCOORD) : SV_Target {
    ValueNoise noise = {seed};
    return float4(layered<4>(noise, uv * 8).xxx, 1);
}
