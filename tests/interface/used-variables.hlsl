// ps_5_0
// What folds away is not used.
float a, b, c, d; float4 table[3]; uint index; Texture2D never;
float4 main(float4 x : X, float4 y : Y) : SV_Target {
    float4 copy[3] = table;
    return a * 0 + (b - b) + c * x.y + y.x * 0 + copy[index] + (saturate(d) > 2 ? never[x.zw] : 0);
}
