// ps_5_0 4
// Under /Od nothing folds away.
float a, b;
float4 main(float x : X) : SV_Target { return a * 0 + (b - b) + 0 * x; }
