struct Vertex { float4 p : SV_Position; float2 uv : UV; nointerpolation uint id : ID; };
Vertex VS(float4 p : POSITION, uint id : SV_InstanceID) { Vertex v = { p, p.xy, id }; return v; }
[maxvertexcount(3)] void GS(triangle Vertex v[3], inout TriangleStream<Vertex> stream) {
    for (int i = 0; i < 3; i++) stream.Append(v[i]);
}
float4 PS(Vertex v) : SV_Target { return float4(v.uv, v.id, 1); }
