// -T gs_6_4
// Arrays share their rows, so more of them fit than in shader model 5.
struct Input { float a[17] : A; float2 b[17] : B; uint rate : SV_ShadingRate; };
struct Vertex { uint rate : SV_ShadingRate; float a : A; };

[maxvertexcount(1)]
void main(point Input inputs[1], inout PointStream<Vertex> stream) {
    Vertex vertex = { inputs[0].rate, inputs[0].b[16].y };
    stream.Append(vertex);
}
