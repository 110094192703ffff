// vs_5_0
struct Output { float4 position : SV_Position; }; // error X4580: position
Output main() { Output output; output.position.xy = 0; return output; } // warning X3578: main
