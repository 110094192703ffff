// Each function depends on what comes before this file in another way.

float plain(float x) { return x + 1; }
float gained(float x) { return x * GAIN; }
REAL real(float x) { REAL y = x; return y / 2; }
float doubled(float x) { return 3 * TWICE(x); }

float branched(float x) {
#if FAST
    return x;
#elif defined(SLOW) || defined JOINED
    return x * x;
#else
    return sqrt(x);
#endif
}

#ifdef FAST
float halves(float x) { x *= 2;
#else
float halves(float x) { x *= 3;
#endif
    return x;
}

#define JOIN(a, b) a##b
#define FIRST(a, b) a + SPARE
float joined(float x) {
#ifndef JOINED
    float JOINED = 1;
#endif
    return x + JOIN(JOI, NED);
}
float dropped(float x) { float SPARE = 2; return FIRST(x, DROPPED); }

float4x4 world;
float transformed(float4 p) { float4x4 copy = world; return mul(p, copy).y; }
float lit(Light light) { Light pair[2] = { light, (Light)2 }; return pair[0].colour.y * pair[1].range; }
float tinted(float4 p) { return dot(p, tint); }

float summed(float x) {
    float terms[COUNT];
    [unroll] for (int i = 0; i < COUNT; i++) terms[i] = x * i;
    return terms[COUNT - 1];
}

float picked(float x) { return pick(x); }
float waved(float x) { return sin(x); }
float cast(float x) { return (offset) - x; }

namespace lib {
float scaled(float x) { return x * tint.z; }
namespace inner { float both(float x) { return scaled(2) + lib::scaled(x) + ::gained(x); } }
float4 entry(float4 p : TEXCOORD) : SV_Target { return inner::both(p.x); }
}

float truncated(float4 p) { float2 less = p; return less.y; }

static float total = 4;
float counted() { return ++total; }

#define TWINS(T) T twin(T x) { return x * GAIN; } T##2 twin(T##2 x) { return x + twin(x.x); }
TWINS(float)

float defaulted(float x, float2 y = float2(COUNT, 2)) { return x * y.x; }

#define READ(x) (x * x)
float uninitialised(float x) { float y; return x + READ(y); }

float chosen(float x) {
    switch (int(x)) {
    case COUNT: return defaulted(x);
    case 2: x = -x; break;
    default: discard; break;
    }
    return x;
}

float remembered(float x) { static float last = 2; last += x; return last; }
float numbered() { return __LINE__; }

struct Counter {
    static const float START;
    float value;
    float next();
};
float early() { return Counter::START; }
static const float Counter::START = COUNT;
float Counter::next() { return value += tint.x; }
float method(float x) { Counter counter = { x }; counter.next(); return counter.value; }
float late() { return early() + Counter::START; }

static const float2 TABLE[3] = { 1, 2, 3, 4, 5, COUNT };
float table(float x) { const float2 local[2] = { TABLE[2], TABLE[0] }; return TABLE[x].y + local[x].y; }

#define STEP GAIN
float undone(float x) { return x * STEP; }
#undef STEP
#define STEP 4
float redone(float x) { return undone(x) * STEP; }
#undef STEP

float included(float x) {
#include "statement"
    return x;
}

float ignored(float x) { [unknown] if (x > 0) x = included(x); return x; }

sampler2D image;
float read(sampler2D from, float2 at) { return tex2D(from, at).x; }
float sampled(float2 at) { return read(image, at); }

float exact(float x) { precise float y = x * 3 + tint.x; return y - y; }

static const int WIDTH = COUNT + 1;
static const float3x3 BASIS = mul(float3x3(1, 2, 3, 4, 5, 6, 7, 8, COUNT), 2);
static float START = counted() + total++;
static float OPEN[] = { WIDTH, defaulted(2) };
float4 fallback = COUNT;
const float4 placed : register(c40);
cbuffer Packed { float2 first : packoffset(c1.z); REAL second : packoffset(c0); static float third = 3; }
float globals(float x) {
    float wide[WIDTH] = (float[WIDTH])x;
    return wide[2] + BASIS[2].z + START + OPEN[1] + fallback.x + placed.y + first.x + second + third;
}

float4 entry(float4 p : TEXCOORD) : SV_Target { return gained(p.x) + counted(); }

static float last = GAIN;
