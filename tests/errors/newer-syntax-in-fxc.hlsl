// ps_5_0
enum Colour { Red }; // error X3000: enum => --hlsl 2021
struct Bits { uint low : 3; }; // error X3000: 3 => --hlsl 2021
using Real = float; // error X3000: using => --hlsl 2021
template <typename T> T same(T x) { return x; } // error X3000: template => --hlsl 2021

float4 main(float4 v : V) : SV_Target {
    v.x = sizeof(v); // error X3000: sizeof => --hlsl 2021
    return select(v > 0, v, 1); // error X3004: select => --hlsl 2021
}
