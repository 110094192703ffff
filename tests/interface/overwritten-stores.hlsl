// cs_5_0
// The value from `first` is replaced unseen, so `second` takes its slot. A load sees that from `third`.
Texture2D<float> first, second, third;
RWTexture2D<float> image;
RWByteAddressBuffer words;
[numthreads(4, 4, 1)] void main(uint2 at : SV_DispatchThreadID)
{
    image[at] = first[at];
    image[at] = second[at];
    words.Store(at.x * 4, third[at]);
    words.Store(at.x * 4, words.Load(at.y * 4));
}
