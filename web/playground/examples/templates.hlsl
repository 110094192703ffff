// Templates and operators for Direct3D 11, which neither FXC
// nor DXC can compile: the dialect is 2021, the profile ps_5_0.

struct Complex
{
    float2 v;

    Complex operator+(Complex z)
    {
        Complex sum = { v + z.v };
        return sum;
    }

    Complex operator*(Complex z)
    {
        Complex product = { v.x * z.v + v.y * float2(-z.v.y, z.v.x) };
        return product;
    }
};

template <int N, typename T>
T power(T x)
{
    T result = x;
    [unroll] for (int i = 1; i < N; i++)
        result = result * x;
    return result;
}

float2 resolution;
float time;
float zoom = 1;

// A Julia set. Change DEGREE among the defines above.
float4 main(float4 pixel : SV_Position) : SV_Target
{
    Complex z = { (2 * pixel.xy - resolution) / (resolution.y * zoom) };
    Complex c = { float2(-0.78, 0.17) + 0.03 * sin(time * float2(0.3, 0.5)) };

    float steps = 0;
    for (; steps < 120 && dot(z.v, z.v) < 256; steps++)
        z = power<DEGREE>(z) + c;

    float shade = sqrt(max(steps + 3 - log2(log2(dot(z.v, z.v) + 2)), 0) / 120);
    float3 color = 0.5 - 0.5 * cos(shade * float3(5, 6.5, 9));
    return float4(steps < 120 ? color : 0, 1);
}
