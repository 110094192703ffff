// vs_5_0
// The distances come after the other outputs.
float4 near; cbuffer Planes { float4 sides[2]; }
[clipplanes(near, sides[1])]
float4 main(float4 p : P, out float a : A) : SV_Position { a = 1; return p; }
