// cs_5_0
// Nothing reads `scratch`, so `value` is not used.
groupshared float scratch[4];
float value;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { scratch[i] = value; }
