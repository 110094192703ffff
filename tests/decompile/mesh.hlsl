// ms_6_5
struct Task { uint first; float2 offset; };
struct Corner { float4 position : SV_Position; float2 uv[2] : UV; };
struct Face { bool is_culled : SV_CullPrimitive; uint id : ID; };
StructuredBuffer<float3> positions;

[numthreads(4, 1, 1)] [outputtopology("triangle")]
void main(uint id : SV_GroupIndex, in payload Task task, out vertices Corner corners[4], out indices uint3 triangles[2],
          out primitives Face faces[2])
{
    SetMeshOutputCounts(4, 2);
    corners[id].position = float4(positions[task.first + id], 1);
    corners[id].uv[0] = task.offset;
    corners[id].uv[1] = id;
    if (id < 2)
    {
        triangles[id] = uint3(id, id + 1, id + 2);
        faces[id].is_culled = task.first > 2;
        faces[id].id = id;
    }
}
