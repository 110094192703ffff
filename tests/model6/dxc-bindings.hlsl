// dxc -T ps_6_0 -fvk-t-shift 10 0 -fvk-t-shift 20 all
// has OpDecorate %given Binding 3
// has OpDecorate %given DescriptorSet 0
// has OpDecorate %near Binding 10
// has OpDecorate %far Binding 21
// has OpDecorate %far DescriptorSet 1
// has OpDecorate %Constants Binding 0
// has OpDecorate %_Globals Binding 2
// has OpDecorate %counted Binding 4
// has OpDecorate %counter_var_counted Binding 5
// has OpDecorate %last Binding 8
// has OpDecorate %spaced Binding 0
// has OpDecorate %spaced DescriptorSet 2
// lacks %unused
// lacks %idle
Texture2D unused[4];
float4 loose;
cbuffer Constants : register(b0) { float4 tint; };
Texture2D near : register(t0), far : register(t1, space1), spaced : register(space2);
[[vk::binding(3)]] RWBuffer<float4> given : register(u5, space2);
AppendStructuredBuffer<uint> counted;
RWStructuredBuffer<uint> idle;
SamplerState last;
float4 main() : SV_Target {
    counted.Append(1);
    return loose + tint + near.Sample(last, 0) + far[0..xx] + spaced[0..xx] + given[0];
}
// ----
// dxc -T ps_6_0
// has OpDecorate %paint Binding 0
// has OpDecorate %other Binding 0
// has OpDecorate %wrap Binding 0
// has OpTypeArray
Texture2D paint : register(t0);
Texture2D other[1] : register(t0);
SamplerState wrap : register(s0);
float4 main() : SV_Target { return paint.Sample(wrap, 0) + other[0][0..xx]; }
// ----
// dxc -T ps_6_0 -fvk-auto-shift-bindings -fvk-s-shift 30 3 -auto-binding-space 3 -fvk-bind-globals 7 1
// has OpDecorate %wrap DescriptorSet 3
// has OpDecorate %wrap Binding 30
// has OpDecorate %paint DescriptorSet 0
// has OpDecorate %_Globals Binding 7
// has OpDecorate %_Globals DescriptorSet 1
Texture2D paint : register(t0, space0);
SamplerState wrap;
float2 place;
float4 main() : SV_Target { return paint.Sample(wrap, place); }
// ----
// dxc -T ps_6_0 -fvk-bind-register t5 2 9 4
// has OpDecorate %paint Binding 9
// has OpDecorate %paint DescriptorSet 4
Texture2D paint : register(t5, space2);
float4 main() : SV_Target { return paint[0..xx]; }
// ----
// dxc -T ps_6_0 -fvk-bind-register t5 2 9 4
// error `paint` needs a -fvk-bind-register
Texture2D paint : register(t6, space2);
float4 main() : SV_Target { return paint[0..xx]; }
// ----
// dxc -T ps_6_0
// has OpDecorate %pairs_1__picture Binding 3
// has OpDecorate %pairs_1__wrap Binding 5
// has OpDecorate %after Binding 6
struct Pair { Texture2D picture, spare; SamplerState wrap; };
Pair pairs[2];
Texture2D after;
float4 main() : SV_Target { return pairs[1].picture.Sample(pairs[1].wrap, 0) + after[0..xx]; }
// ----
// dxc -T ps_6_0 -fspv-flatten-resource-arrays -fspv-preserve-bindings
// has OpDecorate %layers_2_ Binding 2
// has OpDecorate %unused Binding 3
Texture2D layers[3];
SamplerState unused;
float4 main() : SV_Target { return layers[2][0..xx]; }
// ----
// dxc -T cs_6_6 -fvk-bind-sampler-heap 4 1
// has OpDecorate %ResourceDescriptorHeap Binding 0
// has OpDecorate %SamplerDescriptorHeap Binding 4
// has OpDecorate %SamplerDescriptorHeap DescriptorSet 1
// has OpDecorate %counter_var_ResourceDescriptorHeap Binding 2
[[vk::binding(1)]] RWStructuredBuffer<float4> result;
[numthreads(1, 1, 1)] void main() {
    RWStructuredBuffer<int> list = ResourceDescriptorHeap[0];
    Texture2D paint = ResourceDescriptorHeap[1];
    SamplerState wrap = SamplerDescriptorHeap[2];
    result[list.IncrementCounter()] = paint.SampleLevel(wrap, 0, 0);
}
