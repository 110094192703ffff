// Every way in which a buffer's layout differs from that of a plain C struct.

struct Light { float3 direction; float range; float2 cone; };
struct Odd { double wide; float narrow; };
struct Nest { Light Light; float3x3 basis; };

cbuffer Frame {
    bool is_lit;
    float3 tint;
    float2 taps[3];
    float gain;                     // In the last register of `taps`.
    float3x3 normals;
    float after_normals;            // In the last column.
    row_major float2x3 rows;
    float4x2 columns;
    Light lights[2];
    float after_lights;             // In the last light.
    Nest nest;
    uint after_nest;
    Odd odd;
    int after_odd;                  // Where C would pad `Odd`.
    float grid[2][3];
    float after_grid;
    float4 wide[40];
    min16float small_number;
};

cbuffer Placed {
    float late : packoffset(c2.y);
    float2 early : packoffset(c0.z);
};

cbuffer Names {
    float type, type_, self, Self, fn, alignas, linux, _pad0, __LINE, uint8_t, Names, INT32_MAX, _;
    float a[2];
    float a_last;
};

float2 loose;

struct Particle { float3 position; double mass; float3x2 frame; Light light; bool is_alive; };
StructuredBuffer<Particle> particles;
RWStructuredBuffer<float3> positions;

[numthreads(4, 2, 1)]
void main(uint id : SV_DispatchThreadID) {
    positions[id] = gain + late + type + loose.x + particles[0].position;
}
