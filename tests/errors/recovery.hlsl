// ps_5_0
#define HALF(x) (x).w / 2
#define NO_PARAMETERS() 1 // error X1500: ) 1
Texture2D t; SamplerState s;
float undeclared() { return nope + nope; } // error X3004: nope +
float swizzle() { float2 v = 0; return v.z; } // error X3018: z;
#elephant // error X1504: elephant
float semicolon() { float x = 1 float y = 2; return x + y; } // error X3000: float y
float rest(float2 v)
{
    float broken = 1 +* 2, other = 3; // error X3000: * 2
    if (broken > ) { other = v.y; } // error X3000: ) {
    else other = v.w; // error X3018: w;
    for (int i = 0; i < 4 i++) // error X3000: i++
        other += v.q * i; // error X3018: q *
    return HALF(v) + NO_PARAMETERS() + broken; // error X3018: HALF
}
float signature(float a float b) // error X3000: float b
{
    return a + b + c; // error X3004: c;
}
struct Light { float3 colour; } // error X3003: } => expected ';'
float4 tint;
struct Broken { float a; float 4b; float c; }; // error X3000: 4b
Colour mystery(Colour a, float2 b) // error X3000: Colour mystery
{
    Colour copy = a;
    return copy.r + b.z; // error X3018: z;
}
static const int COUNT = missing; // error X3004: missing
float table[COUNT];
float unclosed() {
    return table[0];
float next() { return unclosed(); } // error X3000: float next => expected '}'
float early(float a) {
    if (a) a = 1; }
    float b = a;
    return b; // error X3000: return
}
float4 main() : SV_Target
{
    Broken b = { 1, 2, 3 };
    Light light = { tint.rgb };
    float sum = signature(1, 2) + mystery(1, 2) + semicolon() + next() + b.c;
    sum += lerp(first, // error X3004: first
        second, 1); // error X3004: second
    return t.Sampel(s, sum); // error X3088: Sampel
}
