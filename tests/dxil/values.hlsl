// cs_6_0
// Exits of every kind, phis that swap, and arms that only hand values on.
RWStructuredBuffer<uint4> results;

uint search(uint key, inout uint steps)
{
    [loop] for (uint row = 0; row < 4; row++) {
        [loop] for (uint column = row; column < 5; column++) {
            steps++;
            if (column == key % 3) continue;
            if (row * column == key) return row + 10 * column;
            if (steps > key + 6) break;
        }
    }
    return 99;
}

[numthreads(16, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    uint a = id, b = 7, steps = 0, chosen;
    [loop] do {
        uint old = a;
        a = b;
        b = old;
        [forcecase] switch (steps++ + id & 7) {
        case 0: case 5: continue;
        case 1: a += 3; break;
        case 2: break;
        default: [branch] if (b & 1) b *= 5;
        }
        a ^= 1;
    } while (steps < id % 5);
    [branch] if (id < 8) {
        [branch] if (id & 1) chosen = a; else { [branch] if (id & 2) chosen = b; else chosen = 4; }
    } else {
        [branch] if (id & 4) chosen = 5; else chosen = a;
    }
    uint found = search(id, steps);
    results[id] = uint4(a + 100 * b, chosen, found, steps);
}
// ----
// cs_6_0
// Shifts, quotients and bits, with another constant in each lane.
RWStructuredBuffer<int4> results;

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    int n = int(id * 0x2345671) - 0x9000000, count = id * 11 - 9;
    results[6 * id] = int4(n << count, n >> count, uint(n) >> count, n << (count & 7));
    results[6 * id + 1] = n * int4(0, -1, 8, 3) + int4(5, 0, -n, 1);
    results[6 * id + 2] = uint(n) / uint4(1, 16, 7, id + 1) + uint(n) % uint4(1, 16, 7, id + 1);
    results[6 * id + 3] = n / int4(-1, 4, -7, count | 1) - n % int4(2, -4, 7, count | 1);
    results[6 * id + 4] = (n & int4(0, -1, 12, n)) ^ (count | int4(0, -1, 3, 1)) ^ int4(-1, 0, 1, 2);
    results[6 * id + 5] = int4(firstbithigh(n), firstbitlow(id), !(n < count), n > 0 ? -1 : 0);
}
// ----
// cs_6_6 16
// Group-shared memory by columns, flat, flat in pieces, and flat with wide atomics.
struct Cell { float2 uv; uint key; half weight; };
struct Mixed { uint16_t small[4]; float middle[3]; uint64_t large[2]; };
struct Counted { uint64_t best[2]; uint seen[2]; };
groupshared Cell cells[8];
groupshared float3 grid[4][2];
groupshared Mixed mixed[8];
groupshared Counted counted;
RWStructuredBuffer<uint4> results;

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    Cell cell = { id, id + 0.5, 1, half(id) };
    cells[id] = cell;
    grid[id / 2][id % 2] = float3(id, 2 * id, 3 * id);
    mixed[id] = (Mixed)0;
    mixed[id].small[id % 4] = uint16_t(id + 60000);
    mixed[id].middle[id % 3] = id + 0.25;
    mixed[id].large[id % 2] = uint64_t(id + 1) << 44 | id;
    counted.best[id % 2] = 0;
    counted.seen[id % 2] = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(cells[id / 2].key, id);
    InterlockedMax(counted.best[id % 2], uint64_t(id) << 33);
    InterlockedOr(counted.seen[id / 4], 1u << id);
    GroupMemoryBarrierWithGroupSync();
    uint other = id ^ 5;
    uint64_t large = mixed[other].large[other % 2] + counted.best[id % 2];
    results[2 * id] = uint4(2 * cells[other].uv.y, cells[other].key, cells[other].weight, grid[id % 4][id / 4][id % 3]);
    results[2 * id + 1] = uint4(mixed[other].small[other % 4], 4 * mixed[other].middle[other % 3], large >> 32,
                                uint(large) + 8 * counted.seen[id % 2]);
}
// ----
// cs_6_2 16
// Constants at their own widths, and 64-bit integers in buffers that hold only words.
struct Record { uint16_t3 small; int64_t3 large; float middle; };
cbuffer Constants { uint16_t4 low; int16_t3 high; uint64_t2 wide[2]; };
tbuffer Texels { uint4 rows[4]; };
RWStructuredBuffer<Record> records;
RWByteAddressBuffer raw;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    Record record = { low.wy, high.z, wide[id & 1].y, int64_t(high.y) << 35, -int64_t(id), id };
    records[id] = record;
    raw.Store<uint64_t3>(32 * id, records[id].large.zxy + rows[id].w);
}
// ----
// cs_6_0
// Local arrays and tables, of floats and integers together.
struct Entry { float weight; uint key; };
static const Entry table[3] = { { 0.5, 7 }, { 1.5, 0xffffffff }, { -2, 3 } };
RWStructuredBuffer<float4> results;

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    Entry entries[6];
    float2x3 matrices[2] = { (float2x3)1, (float2x3)2 };
    [loop] for (uint at = 0; at < 6; at++) entries[at] = table[(at + id) % 3];
    matrices[id & 1][id / 4] = float3(id, 5, 6);
    entries[id % 6].key += id;
    results[id] = float4(entries[id % 5].weight, entries[id % 6].key & 0xff, matrices[id / 2 & 1][1].xz);
}
// ----
// cs_6_0
// Each turn of the loop serves the threads that have the first one's key.
RWStructuredBuffer<uint2> results;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    uint key = id % 3, turns = 0, sum;
    for (;; turns++) {
        if (WaveReadLaneFirst(key) == key) {
            sum = WaveActiveSum(id + 1) + 100 * WavePrefixCountBits(true);
            break;
        }
    }
    results[id] = uint2(sum, turns);
}
// ----
// ps_6_0
// An index into an array of inputs, and into an array of structs of them.
struct Pair { float2 near : NEAR; float far : FAR; };

float4 main(float3 plain[3] : PLAIN, Pair pairs[2] : PAIRS, nointerpolation uint index : INDEX) : SV_Target
{
    return float4(plain[index % 3].zx, pairs[index & 1].near.y, pairs[index >> 1 & 1].far);
}
// ----
// ps_6_0
// Signs that move, and products that join sums and differences.
float4 main(float4 a : A, float4 b : B) : SV_Target
{
    float4 signs = float4(-a.x * -b.x, -a.y * 3, 2 / -(abs(b.z) + 1), abs(-a.w));
    return signs * float4(1, -1, 0.5, 2) + float4(a.x * b.y - 2, b.x - a.z * 4, b.w - a.x * a.y, -(a.y * b.y) - a.w);
}
// ----
// ps_6_0
struct { min16float a; float b; min16int c; min16uint2 d; } s[2];
uint64_t wide;
uint i;
void main(out float4 a : SV_Target0, out uint4 b : SV_Target1) {
    a = float4(s[i % 2].a, s[1].b, s[0].c, s[1].d.y);
    b = uint4(countbits(wide), firstbitlow(wide << 40), firstbithigh(wide), firstbithigh(-(int64_t)wide));
}
