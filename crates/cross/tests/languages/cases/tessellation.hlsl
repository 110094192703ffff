struct V { float4 p : SV_Position; float3 place : PLACE; float lift : LIFT; uint id : ID; };
struct Corner { float3 place : PLACE; float lift : LIFT; float2 unused : U; };
struct Factors { float edge[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 centre : CENTRE; float w : W; };
StructuredBuffer<float> heights; 
V VS(float4 p : POSITION, uint id : SV_VertexID) { V o = { p, p.xyz, heights[id], id }; return o; }
Factors F(InputPatch<V, 3> v, OutputPatch<Corner,3> c) { Factors f = { 1, 2, v[0].lift, 4, c[1].place, 2 }; return f; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("F")]
Corner HS(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { Corner c = { v[i].place, v[i].lift, 0, 0 }; return c; }
[domain("tri")] float4 DS(Factors f, float3 w : SV_DomainLocation, const OutputPatch<Corner, 3> p) : SV_Position { return float4(p[0].place * w.x + p[1].place * w.y, f.w + f.edge[1]); }
