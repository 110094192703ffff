// ps_5_0
// Slots go in order of use, classes last first, and an instance keeps only the kinds of member that are read.
interface Light { float shine(float x); };
interface Fog { float density(); };
class Lamp : Light { float power; float shine(float x) { return x * power; } };
class Slide : Light { float4 unread; Texture2D picture; SamplerState filter; float shine(float x) { return picture.Sample(filter, x).x; } };
class Bulb : Lamp { float heat; };
class Mist : Fog { float density() { return 1; } };
class Smoke : Fog { float density() { return 2; } };
Light lights[3]; Light idle; Fog fog; Lamp lamp;
cbuffer Instances { uint chosen; Slide slides[2]; Bulb bulb; }
float4 main(float x : X) : SV_Target { return fog.density() * lights[chosen].shine(x); }
