// ps_5_0
float brightness;
float brightness; // error X3003: brightness
struct Light { float3 colour; float colour; }; // error X3003: colour; }
struct Surface { float3 normal; };
namespace sky { float haze; }
void shade(float a) {}
void shade(float b) {} // error X3003: shade
int twice(int a);
float twice(int a) { return a; } // error X3068: twice

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float v; // error X3036: v;
    Surface s = { v.xyz };
    v += brigthness; // error X3004: brigthness => did you mean `brightness`
    v += saturat(v); // error X3004: saturat => did you mean `saturate`
    v += sky::fog; // error X3004: sky::fog
    v.xyz += s.nromal; // error X3018: nromal => did you mean `normal`
    v += v.xyzwx; // error X3018: xyzwx
    v += v.xg; // error X3018: xg
    v += shade; // error X3005: shade
    brightness(1); // error X3005: brightness
    float broken = missing; // error X3004: missing
    return v + broken;
}
