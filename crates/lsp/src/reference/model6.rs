//! The intrinsics that came with DXC, and the methods of a ray query.

use super::Row;

pub(super) const INTRINSICS: &[Row] = rows! {
    6 0 "uint WaveGetLaneIndex()" => "This thread's index in its wave.";
    6 0 "uint WaveGetLaneCount()" => "How many lanes a wave has, active or not.";
    6 0 "bool IsHelperLane()" => "Whether this pixel runs only so that its neighbours have derivatives.";
    6 0 "bool WaveIsFirstLane()" => "Whether this is the active lane with the lowest index.";
    6 0 "bool WaveActiveAnyTrue(bool condition)" => "Whether `condition` is true in any active lane.";
    6 0 "bool WaveActiveAllTrue(bool condition)" => "Whether `condition` is true in every active lane.";
    6 0 "uint4 WaveActiveBallot(bool condition)" => "A mask of the active lanes in which `condition` is true.";
    6 0 "uint WaveActiveCountBits(bool condition)" => "In how many active lanes `condition` is true.";
    6 0 "uint WavePrefixCountBits(bool condition)" => "In how many active lanes before this one `condition` is true.";
    6 0 "boolN WaveActiveAllEqual(T x)" => "Whether `x` is the same in every active lane, for each component.";
    6 0 "T WaveReadLaneAt(T x, uint lane)" => "The value of `x` in another lane, which must be active.";
    6 0 "T WaveReadLaneFirst(T x)" => "The value of `x` in the first active lane.";
    6 0 "T WaveActiveSum(T x)" => "The sum of `x` over the active lanes.";
    6 0 "T WaveActiveProduct(T x)" => "The product of `x` over the active lanes.";
    6 0 "T WaveActiveMin(T x)" => "The least `x` of the active lanes.";
    6 0 "T WaveActiveMax(T x)" => "The greatest `x` of the active lanes.";
    6 0 "T WaveActiveBitAnd(T x)" => "The bitwise AND of `x` over the active lanes.";
    6 0 "T WaveActiveBitOr(T x)" => "The bitwise OR of `x` over the active lanes.";
    6 0 "T WaveActiveBitXor(T x)" => "The bitwise XOR of `x` over the active lanes.";
    6 0 "T WavePrefixSum(T x)" => "The sum of `x` over the active lanes before this one.";
    6 0 "T WavePrefixProduct(T x)" => "The product of `x` over the active lanes before this one.";
    6 5 "uint4 WaveMatch(T x)" => "A mask of the active lanes that have the same `x` as this one.";
    6 5 "T WaveMultiPrefixSum(T x, uint4 mask)" => "The sum of `x` over the lanes of `mask` before this one.";
    6 5 "T WaveMultiPrefixProduct(T x, uint4 mask)" => "The product of `x` over the lanes of `mask` before this one.";
    6 5 "T WaveMultiPrefixBitAnd(T x, uint4 mask)"
        => "The bitwise AND of `x` over the lanes of `mask` before this one.";
    6 5 "T WaveMultiPrefixBitOr(T x, uint4 mask)" => "The bitwise OR of `x` over the lanes of `mask` before this one.";
    6 5 "T WaveMultiPrefixBitXor(T x, uint4 mask)"
        => "The bitwise XOR of `x` over the lanes of `mask` before this one.";
    6 5 "uint WaveMultiPrefixCountBits(bool condition, uint4 mask)"
        => "In how many lanes of `mask` before this one `condition` is true.";
    6 0 "T QuadReadLaneAt(T x, uint lane)"
        => "The value of `x` in a lane of this 2×2 quad, from 0 to 3 in reading order.";
    6 0 "T QuadReadAcrossX(T x)" => "The value of `x` in the other lane of this row of the 2×2 quad.";
    6 0 "T QuadReadAcrossY(T x)" => "The value of `x` in the other lane of this column of the 2×2 quad.";
    6 0 "T QuadReadAcrossDiagonal(T x)" => "The value of `x` in the opposite corner of the 2×2 quad.";
    6 0 "bool QuadAny(bool condition)" => "Whether `condition` is true in any lane of this 2×2 quad.";
    6 0 "bool QuadAll(bool condition)" => "Whether `condition` is true in every lane of this 2×2 quad.";

    6 1 "T GetAttributeAtVertex(T input, uint vertex)"
        => "The value of a pixel shader's `nointerpolation` input at vertex 0, 1 or 2 of the triangle.";
    6 2 "float16_tN asfloat16(T x)" => "The bits of `x`, read as a 16-bit float.";
    6 2 "int16_tN asint16(T x)" => "The bits of `x`, read as a signed 16-bit integer.";
    6 2 "uint16_tN asuint16(T x)" => "The bits of `x`, read as an unsigned 16-bit integer.";
    6 0 "boolN isnormal(T x)" => "Whether `x` is none of zero, subnormal, infinite and NaN.";
    6 4 "uint dot4add_u8packed(uint a, uint b, uint sum)"
        => "Adds to `sum` the dot product of the four unsigned bytes in `a` and in `b`.";
    6 4 "int dot4add_i8packed(uint a, uint b, int sum)"
        => "Adds to `sum` the dot product of the four signed bytes in `a` and in `b`.";
    6 4 "float dot2add(half2 a, half2 b, float sum)" => "Adds to `sum` the dot product of `a` and `b`.";
    6 6 "uint8_t4_packed pack_u8(uint4 x)" => "Packs the low byte of each component, with the first lowest.";
    6 6 "int8_t4_packed pack_s8(int4 x)" => "Packs the low byte of each component, with the first lowest.";
    6 6 "uint8_t4_packed pack_clamp_u8(int4 x)"
        => "Limits each component to the range 0 to 255, and packs them as bytes.";
    6 6 "int8_t4_packed pack_clamp_s8(int4 x)"
        => "Limits each component to the range -128 to 127, and packs them as bytes.";
    6 6 "uint4 unpack_u8u32(uint8_t4_packed bytes)" => "Widens four unsigned bytes to 32 bits each.";
    6 6 "int4 unpack_s8s32(int8_t4_packed bytes)" => "Widens four signed bytes to 32 bits each.";
    6 6 "uint16_t4 unpack_u8u16(uint8_t4_packed bytes)" => "Widens four unsigned bytes to 16 bits each.";
    6 6 "int16_t4 unpack_s8s16(int8_t4_packed bytes)" => "Widens four signed bytes to 16 bits each.";
    6 6 "void InterlockedCompareStoreFloatBitwise(inout float destination, float comparand, float value)"
        => "Atomically stores a float if `destination` has the same bits as `comparand`.";
    6 6 "void InterlockedCompareExchangeFloatBitwise(inout float destination, float comparand, float value, out float original)"
        => "Atomically stores a float if `destination` has the same bits as `comparand`, and gives what was there \
            before.";
    6 8 "void Barrier(uint memory, uint semantics)"
        => "Waits for accesses to `memory`, a UAV or flags such as `GROUP_SHARED_MEMORY`. `semantics` has flags such \
            as `GROUP_SCOPE` and `GROUP_SYNC`.";
    6 5 "void SetMeshOutputCounts(uint vertices, uint primitives)"
        => "Says how much a mesh shader's group puts out. It must come before any output is written.";
    6 5 "void DispatchMesh(uint x, uint y, uint z, Payload payload)"
        => "Starts a grid of mesh shader groups, which all read `payload`. An amplification shader calls it once.";

    6 3 "void TraceRay(RaytracingAccelerationStructure scene, uint flags, uint instanceMask, uint hitGroupOffset, uint geometryStride, uint missShader, RayDesc ray, inout Payload payload)"
        => "Sends a ray into a scene, and runs the hit or miss shaders with `payload`.";
    6 3 "void CallShader(uint index, inout Payload parameter)" => "Runs an entry of the table of callable shaders.";
    6 3 "bool ReportHit(float t, uint hitKind, Attributes attributes)"
        => "Offers a hit from an intersection shader, and returns whether it was accepted.";
    6 3 "void IgnoreHit()" => "Rejects this hit, and ends the any-hit shader.";
    6 3 "void AcceptHitAndEndSearch()"
        => "Accepts this hit as the closest, and ends the any-hit shader and the search.";
    6 3 "uint3 DispatchRaysIndex()" => "This thread's place in the grid of `DispatchRays`.";
    6 3 "uint3 DispatchRaysDimensions()" => "The size of the grid of `DispatchRays`.";
    6 3 "uint HitKind()"
        => "`HIT_KIND_TRIANGLE_FRONT_FACE`, `HIT_KIND_TRIANGLE_BACK_FACE`, or what `ReportHit` was given.";
    6 3 "uint RayFlags()" => "The ray's `RAY_FLAG_` values.";
    6 3 "float RayTMin()" => "Where the ray starts, as a multiple of its direction.";
    6 3 "float RayTCurrent()"
        => "Where the ray now ends, as a multiple of its direction: at the hit, or else at `TMax`.";
    6 3 "float3 WorldRayOrigin()" => "The ray's origin in world space.";
    6 3 "float3 WorldRayDirection()" => "The ray's direction in world space.";
    6 3 "float3 ObjectRayOrigin()" => "The ray's origin in the instance's object space.";
    6 3 "float3 ObjectRayDirection()" => "The ray's direction in the instance's object space.";
    6 3 "float3x4 ObjectToWorld()" => "Another name for `ObjectToWorld3x4`.";
    6 3 "float3x4 ObjectToWorld3x4()" => "The instance's transform from object to world space, for column vectors.";
    6 3 "float4x3 ObjectToWorld4x3()" => "The instance's transform from object to world space, for row vectors.";
    6 3 "float3x4 WorldToObject()" => "Another name for `WorldToObject3x4`.";
    6 3 "float3x4 WorldToObject3x4()" => "The instance's transform from world to object space, for column vectors.";
    6 3 "float4x3 WorldToObject4x3()" => "The instance's transform from world to object space, for row vectors.";
    6 3 "uint InstanceIndex()" => "The instance's index in the top-level acceleration structure.";
    6 3 "uint InstanceID()" => "The number that the application gave the instance.";
    6 5 "uint GeometryIndex()" => "The geometry's index in its bottom-level acceleration structure.";
    6 3 "uint PrimitiveIndex()" => "The primitive's index in its geometry.";
};

pub(super) const NEWER_DIALECTS: &[Row] = rows! {
    1 1 "boolN and(boolN a, boolN b)" => "Whether both are true, for each component. Both are always evaluated.";
    1 1 "boolN or(boolN a, boolN b)" => "Whether either is true, for each component. Both are always evaluated.";
    1 1 "T select(boolN condition, T ifTrue, T ifFalse)"
        => "Chooses a value for each component. Both are always evaluated.";
    6 0 "T vk::RawBufferLoad<T>(uint64_t address, [uint alignment])"
        => "Reads a `T` at an address in the device's memory, in SPIR-V.";
    6 0 "void vk::RawBufferStore<T>(uint64_t address, T value, [uint alignment])"
        => "Writes a `T` at an address in the device's memory, in SPIR-V.";
    6 0 "uint64_t vk::ReadClock(uint scope)"
        => "Reads the clock of `vk::SubgroupScope` or `vk::DeviceScope`, in SPIR-V.";
    6 0 "vk::BufferPointer<T> vk::static_pointer_cast<T>(vk::BufferPointer<U> pointer)"
        => "Converts a pointer to a struct into a pointer to its base.";
    6 0 "vk::BufferPointer<T> vk::reinterpret_pointer_cast<T>(vk::BufferPointer<U> pointer)"
        => "A pointer to any other type, with the same address.";
};

pub(super) const RAY_QUERY: &[Row] = rows! {
    6 5 "void TraceRayInline(RaytracingAccelerationStructure scene, uint flags, uint instanceMask, RayDesc ray)"
        => "Sets the query up for a ray. `Proceed` does the search.";
    6 5 "bool Proceed()"
        => "Searches on, and returns true at a candidate that the shader must judge, or false at the end.";
    6 5 "void Abort()" => "Ends the search, so that the next `Proceed` returns false.";
    6 5 "void CommitNonOpaqueTriangleHit()" => "Accepts the candidate triangle as the closest hit so far.";
    6 5 "void CommitProceduralPrimitiveHit(float t)"
        => "Accepts the candidate procedural primitive as the closest hit so far, at `t` along the ray.";
    6 5 "uint RayFlags()" => "The ray's `RAY_FLAG_` values, with those of the query's type.";
    6 5 "float RayTMin()" => "Where the ray starts, as a multiple of its direction.";
    6 5 "float3 WorldRayOrigin()" => "The ray's origin in world space.";
    6 5 "float3 WorldRayDirection()" => "The ray's direction in world space.";
    6 5 "uint CandidateType()" => "`CANDIDATE_NON_OPAQUE_TRIANGLE` or `CANDIDATE_PROCEDURAL_PRIMITIVE`.";
    6 5 "float CandidateTriangleRayT()"
        => "Where the ray meets the candidate triangle, as a multiple of its direction.";
    6 5 "bool CandidateProceduralPrimitiveNonOpaque()" => "Whether the candidate procedural primitive is not opaque.";
    6 5 "uint CommittedStatus()"
        => "`COMMITTED_NOTHING`, `COMMITTED_TRIANGLE_HIT` or `COMMITTED_PROCEDURAL_PRIMITIVE_HIT`.";
    6 5 "float CommittedRayT()" => "Where the closest hit so far is, as a multiple of the ray's direction.";

    6 5 "float3x4 CandidateObjectToWorld3x4()" => "The candidate's transform to world space, for column vectors.";
    6 5 "float4x3 CandidateObjectToWorld4x3()" => "The candidate's transform to world space, for row vectors.";
    6 5 "float3x4 CandidateWorldToObject3x4()" => "The candidate's transform to object space, for column vectors.";
    6 5 "float4x3 CandidateWorldToObject4x3()" => "The candidate's transform to object space, for row vectors.";
    6 5 "float3 CandidateObjectRayOrigin()" => "The ray's origin in the candidate's object space.";
    6 5 "float3 CandidateObjectRayDirection()" => "The ray's direction in the candidate's object space.";
    6 5 "uint CandidateInstanceIndex()" => "The index of the candidate's instance in the scene.";
    6 5 "uint CandidateInstanceID()" => "The number that the application gave the candidate's instance.";
    6 5 "uint CandidateInstanceContributionToHitGroupIndex()"
        => "What the candidate's instance adds to a hit group's index.";
    6 5 "uint CandidateGeometryIndex()" => "The index of the candidate's geometry in its bottom-level structure.";
    6 5 "uint CandidatePrimitiveIndex()" => "The index of the candidate's primitive in its geometry.";
    6 5 "float2 CandidateTriangleBarycentrics()" => "The weights of the second and third vertex at the candidate.";
    6 5 "bool CandidateTriangleFrontFace()" => "Whether the candidate is on the front of its triangle.";

    6 5 "float3x4 CommittedObjectToWorld3x4()" => "The closest hit's transform to world space, for column vectors.";
    6 5 "float4x3 CommittedObjectToWorld4x3()" => "The closest hit's transform to world space, for row vectors.";
    6 5 "float3x4 CommittedWorldToObject3x4()" => "The closest hit's transform to object space, for column vectors.";
    6 5 "float4x3 CommittedWorldToObject4x3()" => "The closest hit's transform to object space, for row vectors.";
    6 5 "float3 CommittedObjectRayOrigin()" => "The ray's origin in the closest hit's object space.";
    6 5 "float3 CommittedObjectRayDirection()" => "The ray's direction in the closest hit's object space.";
    6 5 "uint CommittedInstanceIndex()" => "The index of the closest hit's instance in the scene.";
    6 5 "uint CommittedInstanceID()" => "The number that the application gave the closest hit's instance.";
    6 5 "uint CommittedInstanceContributionToHitGroupIndex()"
        => "What the closest hit's instance adds to a hit group's index.";
    6 5 "uint CommittedGeometryIndex()" => "The index of the closest hit's geometry in its bottom-level structure.";
    6 5 "uint CommittedPrimitiveIndex()" => "The index of the closest hit's primitive in its geometry.";
    6 5 "float2 CommittedTriangleBarycentrics()" => "The weights of the second and third vertex at the closest hit.";
    6 5 "bool CommittedTriangleFrontFace()" => "Whether the closest hit is on the front of its triangle.";
};
