// gs_5_0
// Each stream is packed by itself, and one that gets nothing has no outputs.
struct Vertex { float4 position : SV_Position; float2 a : A; uint b : B; };
struct Other { float x : X; uint id : SV_PrimitiveID; bool front : SV_IsFrontFace; float2 y : Y; };
[maxvertexcount(3)] [instance(2)]
void main(uint id : SV_PrimitiveID, triangle Vertex vertices[3],
          inout PointStream<Vertex> first, inout PointStream<Vertex> idle, inout PointStream<Other> last) {
    first.Append(vertices[id]);
    last.Append((Other)1);
}
