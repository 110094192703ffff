// -T vs_6_1
// Outputs depend on inputs through data, branches, loops and arrays.
void main(float4 a : A, uint2 n : N, uint view : SV_ViewID, out float4 position : SV_Position, out float3 b : B) {
    float2 carried = a.xy;
    [loop] for (uint i = 0; i < n.x; i++) carried = float2(carried.y * 3, sin(carried.x));
    float table[2] = { a.z, 5 };
    table[view] = a.w;
    position = float4(carried.x, table[n.y], 0, a.x);
    b = a.yzw;
    [branch] if (view == 1) b.y = cos(a.x);
}
