// -T gs_6_0
// A stream has outputs even if nothing is appended to it.
struct Input { float2 a; float b; };
struct Idle { float q : Q; };
struct Vertex { float4 position : SV_Position; bool front : SV_IsFrontFace; uint id : SV_PrimitiveID; float a : A; };

[maxvertexcount(3)] [instance(2)]
void main(uint id : SV_PrimitiveID, triangle Input inputs[3] : T, inout PointStream<Idle> idle,
          inout PointStream<Vertex> busy) {
    Vertex vertex = { inputs[1].a.xyxy, true, id, inputs[2].b };
    busy.Append(vertex);
}
