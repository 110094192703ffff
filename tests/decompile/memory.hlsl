// cs_5_0 cs_6_0
// Structured and group-shared memory, atomic operations, counters and doubles.
struct Particle { float3 position; uint age; float2x2 spin; double mass; float history[4]; };
struct Tile { float depth; uint count; };
StructuredBuffer<Particle> particles : register(t1);
RWStructuredBuffer<Particle> moved : register(u0);
AppendStructuredBuffer<Tile> tiles : register(u1);
ConsumeStructuredBuffer<uint> free_slots : register(u2);
RWStructuredBuffer<int> counted : register(u3);
globallycoherent RWTexture2D<uint> histogram : register(u4);
RWByteAddressBuffer totals : register(u5);
groupshared Tile shared_tiles[4];
groupshared int least;

[numthreads(2, 2, 1)]
void main(uint index : SV_GroupIndex, uint2 id : SV_GroupThreadID)
{
    Particle particle = particles[index];
    shared_tiles[index].depth = particle.position.z;
    shared_tiles[index].count = particle.age;
    if (index == 0) least = 100;
    GroupMemoryBarrierWithGroupSync();
    InterlockedMin(least, int(particle.age) - 3);
    GroupMemoryBarrierWithGroupSync();
    particle.position.xy = mul(particle.spin, particle.position.xy);
    particle.mass = particle.mass * 0.1L + 1;
    particle.history[3] = particles[index].history[particle.age & 3];
    moved[index] = particle;
    tiles.Append(shared_tiles[3 - index]);
    counted[counted.IncrementCounter()] = least + free_slots.Consume();
    uint old;
    InterlockedAdd(histogram[id], 2, old);
    totals.InterlockedCompareStore(4 * index, old, 7);
    totals.InterlockedMax(32, old);
}
