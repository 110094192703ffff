//! The semantics that mean something to Direct3D, each with its usual type.

use super::Row;

pub(super) const SYSTEM_VALUES: &[Row] = rows! {
    1 1 "float4 : SV_Position"
        => "A vertex's position in clip space. A pixel shader reads its pixel's centre in the render target, the \
            depth, and the clip-space w.";
    1 1 "float4 : SV_Target" => "What a pixel shader writes to the render target with this index, from 0 to 7.";
    1 1 "float : SV_Depth" => "The depth that a pixel shader writes, in place of the rasterizer's.";
    5 0 "float : SV_DepthGreaterEqual"
        => "An output depth that is no less than the rasterizer's, so early depth tests can stay on.";
    5 0 "float : SV_DepthLessEqual"
        => "An output depth that is no greater than the rasterizer's, so early depth tests can stay on.";
    5 0 "uint : SV_StencilRef" => "The reference value that a pixel shader gives the stencil test.";
    4 1 "uint : SV_Coverage"
        => "A mask of a pixel's samples: as an output, those to write; as an input, from shader model 5, those that \
            the primitive covers.";
    5 0 "uint : SV_InnerCoverage"
        => "In conservative rasterization, whether the primitive is sure to cover the whole pixel.";
    4 1 "uint : SV_SampleIndex" => "The sample being shaded. Reading it makes the pixel shader run for each sample.";
    4 0 "bool : SV_IsFrontFace" => "Whether the pixel is on the front of its triangle.";
    6 1 "float3 : SV_Barycentrics" => "The weights of the triangle's three vertices at this pixel.";
    6 4 "uint : SV_ShadingRate" => "How many pixels one run of the pixel shader covers, as a `D3D12_SHADING_RATE`.";
    4 0 "uint : SV_VertexID" => "The vertex's index: its number in the draw, or the value in the index buffer.";
    4 0 "uint : SV_InstanceID" => "The instance's number in the draw, from 0.";
    6 8 "int : SV_StartVertexLocation" => "The draw's first vertex, or the base vertex of an indexed draw.";
    6 8 "uint : SV_StartInstanceLocation" => "The draw's first instance, which `SV_InstanceID` leaves out.";
    6 1 "uint : SV_ViewID" => "The view being drawn, with view instancing.";
    4 0 "uint : SV_PrimitiveID"
        => "The primitive's or patch's number in its instance, or what a geometry or mesh shader wrote.";
    4 0 "floatN : SV_ClipDistance"
        => "Distances to clip planes. The part of a primitive where one is negative is cut off.";
    4 0 "floatN : SV_CullDistance"
        => "Distances to cull planes. A primitive is dropped if one is negative at all its vertices.";
    4 0 "uint : SV_RenderTargetArrayIndex" => "The layer of the render target that the primitive is drawn to.";
    4 0 "uint : SV_ViewportArrayIndex" => "The viewport and scissor rectangle that the primitive is drawn with.";
    6 5 "bool : SV_CullPrimitive" => "Whether to drop a mesh shader's primitive.";
    5 0 "uint : SV_GSInstanceID" => "Which of the geometry shader's `[instance(n)]` runs this is.";
    5 0 "uint : SV_OutputControlPointID" => "The control point that this run of the hull shader computes.";
    5 0 "floatN : SV_DomainLocation"
        => "A vertex's place in its patch: three weights in a triangle, or two coordinates in a quad or isoline.";
    5 0 "float : SV_TessFactor"
        => "An array that says how finely each edge of a patch is divided. An isoline has its density, then its detail.";
    5 0 "float : SV_InsideTessFactor"
        => "How finely the inside of a patch is divided: one number for a triangle, or an array of two for a quad.";
    4 0 "uint3 : SV_DispatchThreadID"
        => "The thread's place in the whole dispatch: `SV_GroupID * numthreads + SV_GroupThreadID`.";
    4 0 "uint3 : SV_GroupID" => "The group's place in the dispatch.";
    4 0 "uint3 : SV_GroupThreadID" => "The thread's place in its group.";
    4 0 "uint : SV_GroupIndex" => "`SV_GroupThreadID` as one number, in which x changes fastest.";
};

/// From shader model 4, these are names like any other.
pub(super) const DIRECT3D_9: &[Row] = rows! {
    1 1 "float4 : POSITION"
        => "A vertex's position. In Direct3D 9, a vertex shader's output with this name is in clip space.";
    1 1 "float4 : POSITIONT" => "A vertex's position that is already in screen space.";
    1 1 "float3 : NORMAL" => "A surface's normal.";
    1 1 "float3 : TANGENT" => "A surface's tangent.";
    1 1 "float3 : BINORMAL" => "A surface's second tangent, across `TANGENT` and `NORMAL`.";
    1 1 "floatN : TEXCOORD" => "Texture coordinates, or any other data for the next stage.";
    1 1 "float4 : COLOR" => "A colour. In Direct3D 9, a pixel shader's output with this name goes to a render target.";
    1 1 "float4 : DIFFUSE" => "In Direct3D 9, another name for `COLOR0`.";
    1 1 "float4 : SPECULAR" => "In Direct3D 9, another name for `COLOR1`.";
    1 1 "floatN : BLENDWEIGHT" => "The weights of a vertex's bones.";
    1 1 "uintN : BLENDINDICES" => "The indices of a vertex's bones.";
    1 1 "float : PSIZE" => "In Direct3D 9, the size of a point sprite in pixels.";
    1 1 "float : FOG" => "In Direct3D 9, the factor of vertex fog: 0 is all fog, and 1 is none.";
    1 1 "float : DEPTH" => "In Direct3D 9, the depth that a pixel shader writes.";
    1 1 "float : TESSFACTOR" => "In Direct3D 9, a vertex's tessellation factor.";
    1 1 "floatN : SAMPLE" => "In Direct3D 9, what the tessellator read from a displacement map.";
    3 0 "float2 : VPOS" => "In Direct3D 9, the pixel's place in the render target, in whole numbers.";
    3 0 "float : VFACE"
        => "In Direct3D 9, a number that is positive on the front of a triangle, and negative on the back.";
};
