// cs_5_0 cs_6_0
// Words that are floats on one path and integers on another, and the operations that HLSL has no word for.
ByteAddressBuffer words : register(t3);
RWByteAddressBuffer results : register(u2);
cbuffer Settings : register(b4) { uint mode; int shift; float scale; bool flips; int3 divisors; }

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    uint word = words.Load(4 * id), mixed = 3;
    [branch] if (mode & 1) mixed = asuint(asfloat(word) * scale);
    else if (mode & 2) mixed = 0x7fc00001;
    uint kept[4] = { 1, asuint(scale), 0x80000000, word };
    kept[id & 3] = mixed;
    int signed_word = int(word) - 2;
    int3 quotients = signed_word / (divisors + 1), remainders = signed_word % (divisors + 2);
    results.Store4(64 * id, uint4(kept[mode & 3], flips ? 0x80000000 : 0, mixed, (word >> 1) & 7));
    results.Store4(64 * id + 16, uint4(firstbithigh(word), firstbithigh(signed_word), firstbitlow(word), countbits(word)));
    results.Store4(64 * id + 32, uint4(quotients + remainders, (signed_word << 28) >> 29));
    results.Store4(64 * id + 48, uint4(word << shift, f32tof16(scale), (mode & ~0xf0) | (word & 15) << 4, abs(signed_word)));
}
